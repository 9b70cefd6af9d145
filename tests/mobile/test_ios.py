import shutil
from pathlib import Path

import pytest

IOS = Path(__file__).parents[2] / "runtimes" / "ios"


@pytest.mark.skipif(not shutil.which("swift"), reason="swift is not on PATH")
def test_the_swift_core_matches_python(run, golden, tmp_path, check_reports):
    output = run(
        *("swift", "test", "--package-path", IOS, "--scratch-path", tmp_path),
        *("--filter", "RelightCoreTests"),
    )
    files = (IOS / "Tests" / "RelightCoreTests").glob("*.swift")
    cases = sum(file.read_text().count("func test") for file in files)
    assert f"Executed {cases} tests, with 0 failures" in output
    check_reports(golden / "swift")

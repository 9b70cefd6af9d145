plugins {
    alias(libs.plugins.android.library)
    alias(libs.plugins.kotlin.android)
    `maven-publish`
}

val modelAssets = layout.buildDirectory.dir("model-assets").get().asFile

// The same files as the Python package runs. Its build fetches them and checks their hashes.
val copyModels by tasks.registering {
    val folder = rootDir.resolve("../../relight/pipeline/models").normalize()
    val models = listOf(
        "NOTICE",
        "face_detection_full_range_sparse.tflite",
        "face_detection_short_range.tflite",
        "selfie_segmentation.tflite",
    ).map(folder::resolve)
    inputs.files(models)
    outputs.dir(modelAssets)
    doLast {
        for (model in models) {
            check(model.isFile) { "$model is missing: run `pip install -e .` in the repository" }
            model.copyTo(modelAssets.resolve("relight/${model.name}"), overwrite = true)
        }
    }
}

tasks.named("preBuild") { dependsOn(copyModels) }

android {
    namespace = "dev.relight"
    compileSdk = 35
    defaultConfig {
        minSdk = 26
        consumerProguardFiles("consumer-rules.pro")
    }
    sourceSets["main"].assets.srcDir(modelAssets)
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
    publishing { singleVariant("release") }
}

dependencies {
    api(project(":core"))
    api(libs.camerax.core)
    api(libs.coroutines)
    // Both runtimes bring Guava. Hidden from an app, it would hide CameraX's ListenableFuture too.
    api(libs.guava)
    for (litert in listOf(libs.litert.gpu, libs.litert.runtime)) {
        // Play's model downloads would add WorkManager and its services to the app.
        implementation(litert) { exclude(group = "com.google.android.play") }
    }
    implementation(libs.mediapipe)
}

publishing.publications.register<MavenPublication>("relight") {
    afterEvaluate { from(components["release"]) }
}

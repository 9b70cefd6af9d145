plugins {
    alias(libs.plugins.kotlin.jvm)
    `maven-publish`
}

java {
    sourceCompatibility = JavaVersion.VERSION_17
    targetCompatibility = JavaVersion.VERSION_17
}

dependencies {
    compileOnly(libs.json) // Every Android device has it.
    testImplementation(libs.json)
    testImplementation(libs.junit)
}

publishing.publications.create<MavenPublication>("core") { from(components["java"]) }

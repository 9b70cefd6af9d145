plugins {
    alias(libs.plugins.android.application)
    alias(libs.plugins.kotlin.android)
}

android {
    namespace = "dev.relight.sample"
    compileSdk = 35
    defaultConfig {
        minSdk = 28
        targetSdk = 35
        ndk { abiFilters += "arm64-v8a" }
    }
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
    // LiteRT loads its GPU accelerator from the folder of extracted libraries.
    packaging { jniLibs { useLegacyPackaging = true } }
    // A debuggable build runs pixel loops slowly, so the release build is made installable.
    buildTypes { release { signingConfig = signingConfigs.getByName("debug") } }
}

dependencies {
    implementation(project(":relight"))
    implementation(libs.activity)
    implementation(libs.camerax.camera2)
    implementation(libs.camerax.lifecycle)
}

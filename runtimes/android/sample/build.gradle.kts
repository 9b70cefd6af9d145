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
    // LiteRT looks for NPU runtimes in the folder of extracted libraries.
    packaging { jniLibs { useLegacyPackaging = true } }
    buildTypes {
        release {
            // A debuggable build runs pixel loops slowly, so this one is made installable.
            signingConfig = signingConfigs.getByName("debug")
            isMinifyEnabled = true
            proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"))
        }
    }
}

dependencies {
    implementation(project(":relight"))
    implementation(libs.activity)
    implementation(libs.camerax.camera2)
    implementation(libs.camerax.lifecycle)
}

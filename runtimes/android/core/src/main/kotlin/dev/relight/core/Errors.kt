package dev.relight.core

open class RelightException(message: String, cause: Throwable? = null) : Exception(message, cause)

/** The bundle is missing, damaged, or not one that this library can run. */
class BundleException(message: String, cause: Throwable? = null) : RelightException(message, cause)

class NoFaceException : RelightException("no face was found")

package dev.relight

import android.content.Context
import android.opengl.GLSurfaceView
import android.util.AttributeSet
import dev.relight.core.Relit

/** Shows a relit photo or frame, fitted to the view. It composites on the GPU. */
class RelightView @JvmOverloads constructor(context: Context, attributes: AttributeSet? = null) :
    GLSurfaceView(context, attributes) {
    private val compositor = Compositor(context)

    init {
        setEGLContextClientVersion(3)
        setRenderer(compositor)
        renderMode = RENDERMODE_WHEN_DIRTY
    }

    /** From any thread. */
    fun show(relit: Relit) {
        compositor.relit = relit
        requestRender()
    }
}

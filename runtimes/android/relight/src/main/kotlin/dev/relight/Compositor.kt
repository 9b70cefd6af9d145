package dev.relight

import android.content.Context
import android.opengl.GLES30.*
import android.opengl.GLSurfaceView
import dev.relight.core.Picture
import dev.relight.core.Raster
import dev.relight.core.Relit
import dev.relight.core.Window
import java.nio.FloatBuffer
import java.nio.IntBuffer
import javax.microedition.khronos.egl.EGLConfig
import javax.microedition.khronos.opengles.GL10
import kotlin.math.roundToInt

private val SAMPLERS = listOf("photo", "gainMap", "offsetMap") // By texture unit.

/** Feeds the shaders in assets/relight. */
internal class Compositor(private val context: Context) : GLSurfaceView.Renderer {
    @Volatile
    var relit: Relit? = null
    private var program = 0
    private var uploaded: Picture? = null
    private var reduction = 1 // Of the photo, to fit in a texture.
    private var largestTexture = 0
    private var viewWidth = 0
    private var viewHeight = 0

    override fun onSurfaceCreated(gl: GL10?, config: EGLConfig?) {
        uploaded = null
        largestTexture = IntArray(1).also { glGetIntegerv(GL_MAX_TEXTURE_SIZE, it, 0) }[0]
        program = glCreateProgram()
        attach(GL_VERTEX_SHADER, "relight/composite.vert")
        attach(GL_FRAGMENT_SHADER, "relight/composite.frag")
        glLinkProgram(program)
        val linked = IntArray(1).also { glGetProgramiv(program, GL_LINK_STATUS, it, 0) }
        check(linked[0] == GL_TRUE) { "the shaders do not link: ${glGetProgramInfoLog(program)}" }
        glUseProgram(program)
        val textures = IntArray(SAMPLERS.size).also { glGenTextures(it.size, it, 0) }
        for ((unit, name) in SAMPLERS.withIndex()) {
            glActiveTexture(GL_TEXTURE0 + unit)
            glBindTexture(GL_TEXTURE_2D, textures[unit])
            val shrinking = if (name == "photo") GL_LINEAR_MIPMAP_LINEAR else GL_LINEAR
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, shrinking)
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE)
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE)
            glUniform1i(glGetUniformLocation(program, name), unit)
        }
    }

    override fun onSurfaceChanged(gl: GL10?, width: Int, height: Int) {
        viewWidth = width
        viewHeight = height
    }

    override fun onDrawFrame(gl: GL10?) {
        glClear(GL_COLOR_BUFFER_BIT)
        val shown = relit ?: return
        if (shown.source !== uploaded) upload(shown.source)
        upload("gainMap", shown.maps.gain)
        upload("offsetMap", shown.maps.offset)
        place("window", shown.window)
        place("reach", shown.reach)
        fitViewport(shown.source)
        glDrawArrays(GL_TRIANGLES, 0, 3)
    }

    private fun attach(type: Int, asset: String) {
        val shader = glCreateShader(type)
        glShaderSource(shader, context.readAsset(asset).decodeToString())
        glCompileShader(shader)
        glAttachShader(program, shader)
    }

    private fun select(sampler: String) = glActiveTexture(GL_TEXTURE0 + SAMPLERS.indexOf(sampler))

    private fun upload(photo: Picture) {
        var fitted = photo
        reduction = 1
        while (maxOf(fitted.width, fitted.height) > largestTexture) {
            fitted = fitted.halved()
            reduction *= 2
        }
        select("photo")
        glTexImage2D(
            GL_TEXTURE_2D, 0, GL_RGBA8, fitted.width, fitted.height, 0,
            GL_RGBA, GL_UNSIGNED_BYTE, IntBuffer.wrap(fitted.pixels),
        )
        glGenerateMipmap(GL_TEXTURE_2D)
        uploaded = photo
    }

    /** In half floats, since OpenGL ES 3.0 cannot filter full ones. */
    private fun upload(sampler: String, map: Raster) {
        select(sampler)
        glTexImage2D(
            GL_TEXTURE_2D, 0, GL_RGB16F, map.columns, map.rows, 0,
            GL_RGB, GL_FLOAT, FloatBuffer.wrap(map.values),
        )
    }

    private fun place(uniform: String, window: Window) {
        val (left, top, width, height) = with(window) { listOf(left, top, width, height) }
            .map { it.toFloat() / reduction }
        glUniform4f(glGetUniformLocation(program, uniform), left, top, width, height)
    }

    private fun fitViewport(photo: Picture) {
        val scale = minOf(viewWidth.toFloat() / photo.width, viewHeight.toFloat() / photo.height)
        val width = (photo.width * scale).roundToInt()
        val height = (photo.height * scale).roundToInt()
        glViewport((viewWidth - width) / 2, (viewHeight - height) / 2, width, height)
    }
}

// Runs the Android view's shaders as Compositor.kt does. WebGL 2 is OpenGL ES 3.0.
({ shaders, width, height, photo, maps, columns, window, reach }) => {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const gl = new OffscreenCanvas(width, height).getContext("webgl2", { antialias: false });
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, index) => {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, shaders[index]);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw gl.getShaderInfoLog(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  gl.useProgram(program);

  const floats = new Float32Array(bytes(maps).buffer);
  const half = floats.length / 2;
  const map = (values) => [gl.RGB16F, columns, half / 3 / columns, 0, gl.RGB, gl.FLOAT, values];
  const textures = {
    photo: [gl.RGBA8, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, bytes(photo)],
    gainMap: map(floats.subarray(0, half)),
    offsetMap: map(floats.subarray(half)),
  };
  Object.entries(textures).forEach(([name, content], unit) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, ...content);
    if (name === "photo") gl.generateMipmap(gl.TEXTURE_2D);
    const shrinking = name === "photo" ? gl.LINEAR_MIPMAP_LINEAR : gl.LINEAR;
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, shrinking);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.uniform1i(gl.getUniformLocation(program, name), unit);
  });
  gl.uniform4fv(gl.getUniformLocation(program, "window"), window);
  gl.uniform4fv(gl.getUniformLocation(program, "reach"), reach);
  gl.drawArrays(gl.TRIANGLES, 0, 3);

  const pixels = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return btoa(Array.from(pixels, (byte) => String.fromCharCode(byte)).join(""));
}

#version 300 es
// Relit.composite, on the GPU.
precision highp float;
precision highp sampler2D;

uniform sampler2D photo;  // 0xAARRGGBB integers, so its bytes are BGRA.
uniform sampler2D gainMap;
uniform sampler2D offsetMap;
uniform vec4 window;  // Left, top, width and height, in the photo's pixels.
uniform vec4 reach;

in vec2 place;
out vec4 colour;

void main() {
    vec4 pixel = texture(photo, place).bgra;
    vec2 at = place * vec2(textureSize(photo, 0));
    vec2 onMaps = (at - window.xy) / window.zw;
    vec3 relit = pixel.rgb * texture(gainMap, onMaps).rgb + texture(offsetMap, onMaps).rgb;
    bool inside = all(greaterThanEqual(at, reach.xy)) && all(lessThan(at, reach.xy + reach.zw));
    colour = vec4(inside ? clamp(relit, 0.0, 1.0) : pixel.rgb, pixel.a);
}

#version 330 core
// Rings from four drops on a pond: a bank of decaying sine waves, whose sum is the `height` output.
in vec2 uv;
out vec4 fragColor;
out float height;
uniform vec2 u_resolution;

/// Cycles of each wave to an image width.
uniform float frequency[4] = float[4](7.0, 11.0, 16.0, 20.0);  // range(2, 24) log
/// Height of each wave at its source.
uniform float amplitude[4] = float[4](0.9, 0.7, 0.6, 0.45);    // range(0, 1)
/// Over an image width, each wave falls by e to this power.
uniform float decay[4] = float[4](2.5, 4.0, 5.0, 6.5);         // range(0, 8)
uniform vec3 color_water = vec3(0.1, 0.42, 0.54);              // color
/// At 0, all waves start from the middle of the left side, and a render one pixel high is a plain signal.
uniform float spread = 1.0;                                    // range(0, 1) fixed

const vec2 SOURCES[4] = vec2[4](vec2(0.33, 0.13), vec2(0.72, -0.2), vec2(0.78, 0.28), vec2(0.2, -0.3));
const vec2 TOWARDS_LIGHT = vec2(-0.6, 0.8);

void main() {
    vec2 shape = vec2(1.0, u_resolution.y / u_resolution.x);
    float level = 0.0;
    float lit = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 away = (uv - vec2(0.0, 0.5) - spread * SOURCES[i]) * shape;
        float radius = length(away);
        float envelope = amplitude[i] * exp(-decay[i] * radius);
        float phase = 6.2831853 * frequency[i] * radius;
        level += envelope * sin(phase);
        // The side of each ring that faces the light is brighter, by the same amount at any frequency.
        lit -= envelope * cos(phase) * dot(away, TOWARDS_LIGHT) / (radius + 0.02);
    }
    // A soft limit keeps the tallest crests within the range of an image file.
    vec2 light = vec2(level, lit) * inversesqrt(1.0 + level * level + lit * lit);
    float glint = smoothstep(0.1, 0.9, light.y);
    vec3 water = color_water * (0.8 + 0.2 * light.x + 0.55 * light.y);
    fragColor = vec4(mix(water, vec3(0.95, 0.98, 0.92), 0.12 * (1.0 + light.x) + 0.6 * glint * glint), 1.0);
    height = level;
}

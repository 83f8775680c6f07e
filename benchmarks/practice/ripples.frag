#version 330 core
// Two sources that interfere.
in vec2 uv;
out vec4 fragColor;

uniform vec2 first = vec2(0.3);            // range(0, 1)
uniform vec2 second = vec2(0.7);           // range(0, 1)
uniform float wavenumber = 40.0;           // range(15, 90)
uniform float phase = 0.0;                 // range(0, 6.28319) periodic
uniform float balance = 0.5;               // range(0.25, 0.75)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

void main() {
    float h = mix(sin(wavenumber * distance(uv, first)), sin(wavenumber * distance(uv, second) + phase), balance);
    fragColor = vec4(mix(ink, paper, 0.5 + 0.5 * h), 1.0);
}

#ifdef GL_ES
precision mediump float;
#endif
#extension GL_OES_standard_derivatives : enable

uniform vec2 u_resolution;
uniform vec2 u_mouse;
uniform float u_time;
uniform sampler2D u_tex0; // nearest clamp
uniform vec2 u_tex0Resolution;
varying highp vec2 v_texcoord;

/// Rings from the centre to the top.
uniform float rings; // = 3.0 range(1, 9) log
uniform vec3 ink /* = vec3(0.9, 0.4, 0.2) */, paper /* = vec3(1) */;
uniform bool input; // = true;
const lowp float WIDTH = 0.25, HALF = WIDTH / 2.0;

float round(float x) { return floor(x + 0.25); }
float sample(float x);

void main(void) {
    vec2 st = gl_FragCoord.xy / u_resolution.y - u_mouse;
    float length = length(st - 0.5) * rings + u_time;
    float line = smoothstep(HALF, WIDTH + fwidth(length), abs(length - round(length)));
    if (input && v_texcoord.x > 0.9) discard;
    vec3 texture = texture2D(u_tex0, v_texcoord + 1.0 / u_tex0Resolution).rgb;
    gl_FragColor = vec4(mix(ink, paper, sample(line)) - texture, 1.0);
}

float sample(float x) { return x * x; }

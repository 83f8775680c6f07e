"""The declarations that Shadertoy and ISF hosts put around a shader."""

import json

SHADERTOY = """#version 300 es
precision highp float;
precision highp int;
uniform vec3 iResolution, iChannelResolution[4];
uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];
uniform int iFrame;
uniform vec4 iMouse, iDate;
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
out vec4 host_color;
%s
void main() { mainImage(host_color, gl_FragCoord.xy); }
"""
ISF = """#version %s
uniform vec2 RENDERSIZE;
uniform float TIME, TIMEDELTA;
uniform int PASSINDEX, FRAMEINDEX;
uniform vec4 DATE;
in vec2 isf_FragNormCoord;
out vec4 isf_FragColor;
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, at) texture(image, at)
%s
%s
"""
ISF_TYPES = {"long": "int", "point2D": "vec2", "color": "vec4", "image": "sampler2D"}


def isf_header(text):
    return json.loads(text[2 : text.index("*/")])


def as_hosts_compile_it(to, text):
    if to != "isf":
        return [SHADERTOY % text if to == "shadertoy" else text]
    inputs = isf_header(text)["INPUTS"]
    declared = "\n".join(f"uniform {ISF_TYPES.get(i['TYPE'], i['TYPE'])} {i['NAME']};" for i in inputs)
    body = text.replace("gl_FragColor", "isf_FragColor")
    return [ISF % (version, declared, body) for version in ("330 core", "300 es\nprecision highp float;")]

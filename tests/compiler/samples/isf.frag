/*{
    "DESCRIPTION": "Bars",
    "INPUTS": [
        {"NAME": "count", "TYPE": "float", "DEFAULT": 4, "MIN": 1, "MAX": 12, "LABEL": "Bars across"},
        {"NAME": "mode", "TYPE": "long", "VALUES": [1, 2, 3], "LABELS": ["a", "b", "c"], "DEFAULT": 2},
        {"NAME": "flip", "TYPE": "bool", "DEFAULT": 1},
        {"NAME": "centre", "TYPE": "point2D", "DEFAULT": [0.25, 0.5], "MIN": [0, 0], "MAX": [1, 1]},
        {"NAME": "tint", "TYPE": "color", "DEFAULT": [1, 0.5, 0, 1]},
        {"NAME": "inputImage", "TYPE": "image"},
    ]
}*/
void main() {
    vec2 p = isf_FragNormCoord - centre;
    float bar = fract((flip ? p.y : p.x) * count + TIME) / float(mode);
    gl_FragColor = tint * bar + IMG_THIS_PIXEL(inputImage) + IMG_PIXEL(inputImage, RENDERSIZE).rrrr;
}

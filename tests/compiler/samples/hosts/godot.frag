shader_type spatial;
render_mode cull_disabled, unshaded;
group_uniforms Paint.Advanced;
/** Bands. */
uniform float bands : hint_range(1.0, 12.0, 0.5) = 4.0;
uniform vec3 inks[2] : source_color;
uniform int mode : hint_enum("Flat", "Wavy:1") = 1;
group_uniforms;
uniform sampler2D image : source_color, filter_linear_mipmap, repeat_disable;
varying vec3 at;
vec3 read(sampler2D s, vec2 p) { return textureLod(s, p, 1.5).rgb + textureGather(s, p).xyz; }
void vertex() { at = VERTEX * 2.5; }
void fragment() {
    ALBEDO = mix(inks[0], vec3(0.9, 0.5, 0.1), fract(UV.y * bands + TIME)) * read(image, at.xy);
    if (mode == 1) ROUGHNESS = abs(dFdy(at.y)) * PI;
}
void light() { DIFFUSE_LIGHT = vec3(1.0); }

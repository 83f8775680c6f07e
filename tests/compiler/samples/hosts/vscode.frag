#iChannel0 "file://duck.png"
#iChannel0::WrapMode "Clamp"
#iUniform float bands = 4.0 in { 1.0, 12.0 } step 0.5
#iUniform color3 ink = color3(1.0, 0.5, 0.0)
#iUniform vec2 at in { -1, 2 };
void mainImage(out vec4 c, vec2 p) { c.rgb = ink * sin(bands * p.x + at.y) * texture(iChannel0, p / 9.).rgb; }

#define R iResolution.xy
#define L(n) for(float i=0.;i++<n;)
#define M void mainImage(out vec4 O,vec2 U){O*=0.;\
float d,z;
M vec3 p;for(U=(U+U-R)/R.y;z++<4.;O+=(cos(z+vec4(0,1,2,0))+1.)/d/2e1){p=z*normalize(vec3(U,1)),p.xy*=
mat2(cos(z*.2+vec4(0,33,11,0)));L(3.)p+=sin(p.yzx*i+iTime)/i;d=.3+abs(length(p.xy)-1.);}
U.x>1.?O=O.bgra:O;int k=int(U.y*3.+9.);O.g+=float(k^k>>1&3)*.01,O=tanh(O*O);}

vec2 p=(FC.xy*2.-r)/r.y*rotate2D(t*.3);for(float i;i++<3.;)o.rgb+=hsv(i*.2,.7,.1/abs(length(p)-.5*i));

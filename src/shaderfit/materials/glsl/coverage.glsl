// What to add to a level so that its mask takes `share` of the surface. `steps` holds that for log odds of -4 to 4.
float threshold(float share, mat3 steps) {
    float odds = log(max(share, 1e-12) / max(1.0 - share, 1e-12)), sum = steps[0].x;
    for (int i = 1; i < 9; i++) sum += steps[i / 3][i % 3] * clamp(odds + 5.0 - float(i), 0.0, 1.0);
    return sum + (steps[1].y + 2.0) * (odds - clamp(odds, -4.0, 4.0));
}

// Of what the substances above it leave, the share that each takes. Where all ask too much, the largest gives least.
vec3 shares(vec3 asked) {
    vec3 give = asked * (1.0 - asked) + 1e-9;
    asked = max(asked - give * max(dot(asked, vec3(1.0)) - 1.0, 0.0) / dot(give, vec3(1.0)), 0.0);
    return min(asked / max(1.0 - vec3(asked.y + asked.z, asked.z, 0.0), 1e-6), 1.0);
}

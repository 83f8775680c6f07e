// A mask that is on where the field is high, over about `coverage` of the surface.
float cover(float field, float coverage, float spread) {
    float odds = log(max(coverage, 1e-12) / max(1.0 - coverage, 1e-12));
    return 1.0 / (1.0 + exp(clamp(-field - spread * odds, -30.0, 30.0)));
}

// Rises slowly with the level, and falls back over the last `drop` of each unit.
float sawtooth(float level, float drop) { return min(fract(level) / (1.0 - drop), (1.0 - fract(level)) / drop); }

#version 330 core
// One material over another, blended by shaderfit. After the controls come the two materials, the mask and main().
in vec2 uv;
out vec4 fragColor;
${outputs}uniform vec2 u_resolution;

/// The share of the surface that the upper material takes.
uniform float coverage = $coverage; // range(0, 1) group(Blend)
/// How gradually one material gives way to the other.
uniform float softness = 0.1; // range(0, 1) group(Blend)
/// Another number gives another piece of both materials.
uniform int seed = 0; // fixed group(Blend)
/// How much of the surface is shown.
uniform float scale = 1.0; // range(0.25, 8) log group(Blend)
/// Makes the picture repeat without a seam, where both materials can.
uniform bool tileable = false; // fixed tiled(1) group(Blend)

$controls

$code
$grid
// Gradient noise. Its gradients have one length, so that its patches take much the same share of every picture.
float even_noise(mat2 cells, int salt) {
    Grid g = grid(cells, vec2(1.0));
    vec2 at = g.cells * (uv * extent()) + 0.37 * float(salt % 5);
    float sum = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i % 2, i / 2), near = 1.0 - smoothstep(0.0, 1.0, abs(at - corner));
        float angle = 3.1416 * random(corner, g, salt).x;
        sum += near.x * near.y * dot(at - corner, vec2(cos(angle), sin(angle)));
    }
    return 4.0 * max(1.0 - 0.8 * blur2(cells), 0.0) * sum;
}

// Where patches lie, in a pattern that grows with the lower material.
float patches(float zoom) {
    return 0.65 * even_noise(zoom * mat2(7.2, 2.3, -2.3, 7.2), $salt)
        + 0.55 * even_noise(zoom * mat2(13.0, -8.1, 8.1, 13.0), $salt + 1)
        + 0.4 * even_noise(zoom * mat2(33.0, 4.7, -4.7, 33.0), $salt + 2)
        + 0.27 * even_noise(zoom * mat2(57.0, 45.0, -45.0, 57.0), $salt + 3)
        + 0.2 * even_noise(zoom * mat2(150.0, -35.0, 35.0, 150.0), $salt + 4);
}

// Measured for pixels of 1/1024, 1/256, 1/64 and 1/16 of the picture: the levels below which lie shares of the
// surface with log odds of -4.5 to 4.5, and how well the level at a pixel's centre stands for all of it.
const vec4 QUANTILES[13] = vec4[13](
    $quantiles);
const vec4 CORRELATION = $correlation;

// The upper material's share of this pixel, which is greatest where the level is low. Far away it tends to `coverage`.
float covered(float level, float zoom) {
    float steps = 0.25 * log2(blur2(mat2(1024.0 * zoom)) + 1e-9), odds = -4.5;
    vec4 weights = max(1.0 - abs(clamp(steps, 0.0, 3.0) - vec4(0.0, 1.0, 2.0, 3.0)), 0.0);
    for (int i = 0; i < 12; i++) {
        float low = dot(weights, QUANTILES[i]), high = dot(weights, QUANTILES[i + 1]);
        odds += 0.75 * clamp((level - low) / max(high - low, 1e-6), 0.0, 1.0);
    }
    float known = dot(weights, CORRELATION) * clamp(7.0 - 2.0 * steps, 0.0, 1.0) * (1.0 - 0.9 * softness * softness);
    float wanted = log(max(coverage, 1e-9) / max(1.0 - coverage, 1e-9));
    return 1.0 / (1.0 + exp(clamp((known * odds - wanted) * inversesqrt(1.0001 - known * known), -30.0, 30.0)));
}

void main() {
    float zoom = $zoom;
    measure($dx, $dy);

    $main
}

// One Fourier term of a motif.
float wave(vec2 place, float along, float across, float phase) {
    return cos(6.283185 * (along * place.x + across * place.y + phase));
}

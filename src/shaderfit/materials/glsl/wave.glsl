// One Fourier term of a motif.
float wave(vec2 place, int along, int across, float phase) {
    return cos(6.283185 * (dot(vec2(along, across), place) + phase));
}

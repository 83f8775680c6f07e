"""Functions that are written in GLSL 3.30, and so need nothing of a back end, a driver or an export.

They are those that GLSL 4 added, and the ``sf_`` ones that hosts' conventions use. In a definition, ``genF``,
``genI`` and ``genU`` stand for float, int and uint, or their vectors of any one size.
"""

import re

_PACKED_BYTES = "uvec4 b = {} & 255u; return b.x | b.y << 8 | b.z << 16 | b.w << 24;"
_SHIFTS = "ivec4(24, 16, 8, 0)"

_BITS = {
    "bitfieldExtract": "".join(
        f"""{type} bitfieldExtract({type} value, int offset, int bits) {{
            return bits == 0 ? {type}(0) : (value << (32 - offset - bits)) >> (32 - bits);
        }}"""
        for type in ("genI", "genU")
    ),
    "bitfieldInsert": "".join(
        f"""{type} bitfieldInsert({type} base, {type} insert, int offset, int bits) {{
            {type} mask = {type}(bits == 0 ? 0u : (0xFFFFFFFFu >> (32 - bits)) << offset);
            return (base & ~mask) | ((insert << offset) & mask);
        }}"""
        for type in ("genI", "genU")
    ),
    "bitfieldReverse": """genU bitfieldReverse(genU v) {
            v = ((v >> 1) & 0x55555555u) | ((v & 0x55555555u) << 1);
            v = ((v >> 2) & 0x33333333u) | ((v & 0x33333333u) << 2);
            v = ((v >> 4) & 0x0F0F0F0Fu) | ((v & 0x0F0F0F0Fu) << 4);
            v = ((v >> 8) & 0x00FF00FFu) | ((v & 0x00FF00FFu) << 8);
            return (v >> 16) | (v << 16);
        }
        genI bitfieldReverse(genI v) { return genI(bitfieldReverse(genU(v))); }""",
    "bitCount": """genI bitCount(genU v) {
            v -= (v >> 1) & 0x55555555u;
            v = (v & 0x33333333u) + ((v >> 2) & 0x33333333u);
            return genI((((v + (v >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24);
        }
        genI bitCount(genI v) { return bitCount(genU(v)); }""",
    "findLSB": """genI findLSB(genU v) {
            genI zeros = bitCount(~v & (v - 1u));
            return zeros - 33 * (zeros >> 5);
        }
        genI findLSB(genI v) { return findLSB(genU(v)); }""",
    "findMSB": """genI findMSB(genU v) {
            v |= v >> 1; v |= v >> 2; v |= v >> 4; v |= v >> 8; v |= v >> 16;
            return bitCount(v) - 1;
        }
        genI findMSB(genI v) { return findMSB(genU(v ^ (v >> 31))); }""",
    "uaddCarry": """genU uaddCarry(genU x, genU y, out genU carry) {
            genU sum = x + y;
            carry = ((x & y) | ((x | y) & ~sum)) >> 31;
            return sum;
        }""",
    "usubBorrow": """genU usubBorrow(genU x, genU y, out genU borrow) {
            genU difference = x - y;
            borrow = ((~x & y) | (~(x ^ y) & difference)) >> 31;
            return difference;
        }""",
    "umulExtended": """void umulExtended(genU x, genU y, out genU msb, out genU lsb) {
            genU a = (x >> 16) * (y & 65535u) + (((x & 65535u) * (y & 65535u)) >> 16);
            genU b = (x & 65535u) * (y >> 16) + (a & 65535u);
            msb = (x >> 16) * (y >> 16) + (a >> 16) + (b >> 16);
            lsb = x * y;
        }""",
    "imulExtended": """void imulExtended(genI x, genI y, out genI msb, out genI lsb) {
            genU high, low;
            umulExtended(genU(x), genU(y), high, low);
            msb = genI(high) - ((x >> 31) & y) - ((y >> 31) & x);
            lsb = genI(low);
        }""",
    "ldexp": """genF ldexp(genF x, genI exponent) {
            genI whole = clamp(exponent, -252, 252), part = whole >> 1;
            return x * intBitsToFloat((part + 127) << 23) * intBitsToFloat((whole - part + 127) << 23);
        }""",
    "frexp": """genF frexp(genF x, out genI exponent) {
            genI biased = (floatBitsToInt(x) >> 23) & 255;
            exponent = (biased - 126) * min(biased, 1);
            return ldexp(x, -exponent);
        }""",
    "packUnorm4x8": f"""uint packUnorm4x8(vec4 v) {{
            {_PACKED_BYTES.format("uvec4(round(clamp(v, 0.0, 1.0) * 255.0))")}
        }}""",
    "packSnorm4x8": f"""uint packSnorm4x8(vec4 v) {{
            {_PACKED_BYTES.format("uvec4(ivec4(round(clamp(v, -1.0, 1.0) * 127.0)))")}
        }}""",
    "unpackUnorm4x8": f"""vec4 unpackUnorm4x8(uint p) {{
            return vec4((uvec4(p) << {_SHIFTS}) >> 24) / 255.0;
        }}""",
    "unpackSnorm4x8": f"""vec4 unpackSnorm4x8(uint p) {{
            return max(vec4((ivec4(p) << {_SHIFTS}) >> 24) / 127.0, -1.0);
        }}""",
}

_TEXTURES = {
    # Reading at texels' centres leaves the wrapping to the sampler.
    "textureGatherOffset": """vec4 textureGatherOffset(sampler2D image, vec2 p, ivec2 offset, int channel) {
            vec2 size = vec2(textureSize(image, 0)), corner = floor(p * size - 0.5) + vec2(offset);
            vec4 at = (corner.xyxy + vec4(0.5, 0.5, 1.5, 1.5)) / size.xyxy;
            return vec4(
                textureLod(image, at.xw, 0.0)[channel], textureLod(image, at.zw, 0.0)[channel],
                textureLod(image, at.zy, 0.0)[channel], textureLod(image, at.xy, 0.0)[channel]
            );
        }
        vec4 textureGatherOffset(sampler2D image, vec2 p, ivec2 offset) {
            return textureGatherOffset(image, p, offset, 0);
        }""",
    "textureGather": """vec4 textureGather(sampler2D image, vec2 p, int channel) {
            return textureGatherOffset(image, p, ivec2(0), channel);
        }
        vec4 textureGather(sampler2D image, vec2 p) { return textureGather(image, p, 0); }""",
    "textureQueryLevels": """int textureQueryLevels(sampler2D image) {
            ivec2 size = textureSize(image, 0);
            return findMSB(max(size.x, size.y)) + 1;
        }""",
    "textureQueryLod": """vec2 textureQueryLod(sampler2D image, vec2 p) {
            p *= vec2(textureSize(image, 0));
            float level = log2(max(length(dFdx(p)), length(dFdy(p))));
            return vec2(clamp(level, 0.0, float(textureQueryLevels(image) - 1)), level);
        }""",
}

# The two parts of the sRGB curve are joined by min and max, since a comparison would be searched for edges.
_COLORS = {
    "sf_to_srgb": """vec3 sf_to_srgb(vec3 c) {
            return min(12.92 * c, 1.055 * pow(max(c, 0.0031308), vec3(1.0 / 2.4)) - 0.055);
        }""",
    "sf_to_linear": """vec3 sf_to_linear(vec3 c) {
            vec3 curved = pow((max(c, 0.04045) + 0.055) / 1.055, vec3(2.4));
            return min(c, 0.04045) / 12.92 + (curved - 0.00313080728);
        }
        vec4 sf_to_linear(vec4 c) { return vec4(sf_to_linear(c.rgb), c.a); }""",
    "sf_premultiply": "vec4 sf_premultiply(vec4 c) { return vec4(c.rgb * c.a, c.a); }",
    "sf_unmultiply": "vec4 sf_unmultiply(vec4 c) { return vec4(c.rgb / clamp(c.a, 1.0 / 255.0, 1.0), c.a); }",
    "sf_from_hsv": """vec3 sf_from_hsv(vec3 c) {
            vec3 hue = clamp(abs(6.0 * fract(c.x + vec3(3.0, 2.0, 1.0) / 3.0) - 3.0) - 1.0, 0.0, 1.0);
            return c.z * mix(vec3(1.0), hue, c.y);
        }""",
}

FUNCTIONS = _BITS | _TEXTURES | _COLORS

_GENERIC = {"F": ("float", "vec"), "I": ("int", "ivec"), "U": ("uint", "uvec")}


def for_every_size(definitions: str) -> str:
    """The overloads that generic definitions stand for."""
    pieces = re.split(r"\bgen([FIU])\b", definitions)
    if len(pieces) == 1:
        return definitions
    return "".join(
        (_GENERIC[piece][0] if size == 1 else f"{_GENERIC[piece][1]}{size}") if index % 2 else piece
        for size in range(1, 5)
        for index, piece in enumerate(pieces)
    )

// $heading
//
//   const material = new $name({ /* values by name */ }, { /* MeshStandardMaterial's options */ });
//   material.uniforms[name].value = ...;  // at any time
//
// It needs WebGLRenderer. `parameters` describes each one, for building controls.
import * as THREE from "three";

export const parameters = {
$parameters
};

// The picture's width in metres if it is mapped in the world, and null if it lies on the mesh's UVs.
const size = $size;
const isPainted = $painted;

const shared = /* glsl */ `
$${size ? "#define SF_WORLD" : ""}
$${isPainted ? "#define SF_PAINTED" : ""}
varying vec2 sf_uv;
#ifdef SF_WORLD
varying vec3 sf_position, sf_facing;
flat varying vec3 sf_origin;
#endif
#ifdef SF_PAINTED
varying vec4 sf_paint;
#endif
`;

// The colours are read whether or not the material's vertexColors also tints the surface with them.
const colorAttribute = /* glsl */ `
#if defined(SF_PAINTED) && !defined(USE_COLOR) && !defined(USE_COLOR_ALPHA)
attribute vec4 color;
#endif
#ifdef SF_PAINTED
vec4 sf_rgba(vec3 rgb) { return vec4(rgb, 1.0); }
vec4 sf_rgba(vec4 rgba) { return rgba; }
#endif
`;

const vertex = /* glsl */ `
sf_uv = uv;
#ifdef SF_PAINTED
sf_paint = sf_rgba(color);
#endif
#ifdef SF_WORLD
mat4 sf_world = modelMatrix;
#ifdef USE_BATCHING
sf_world *= batchingMatrix;
#endif
#ifdef USE_INSTANCING
sf_world *= instanceMatrix;
#endif
sf_position = (sf_world * vec4(transformed, 1.0)).xyz;
sf_origin = sf_world[3].xyz;
sf_facing = normalize(transformedNormal * mat3(viewMatrix));
#endif
`;

const fragment = /* glsl */ `
vec4 sf_color, sf_maps;
vec3 sf_normal;
sf_surface(
#ifndef SF_WORLD
    sf_uv,
#else
    sf_position, sf_front(sf_facing), sf_origin, sf_size,
#endif
    sf_resolution, sf_depth,
#ifdef SF_PAINTED
    sf_paint, texture(sf_mask, sf_uv),
#endif
    sf_color, sf_maps, sf_normal);
diffuseColor *= sf_color;
`;

const code = /* glsl */ `
uniform vec2 sf_resolution;
uniform float sf_depth, sf_size;
uniform sampler2D sf_mask;
$code
#ifdef SF_WORLD
vec3 sf_front(vec3 facing) {
#ifdef FLAT_SHADED
    // The face's own normal is noisy, so the mesh's is taken where the two agree.
    vec3 face = cross(dFdx(sf_position), dFdy(sf_position));
    if (!(length(fwidth(facing)) < 1e-5 && abs(dot(normalize(face), normalize(facing))) > 0.999)) return face;
#endif
#ifdef DOUBLE_SIDED
    if (!gl_FrontFacing) return -facing;
#endif
    return facing;
}
#endif

// Tilts the mesh's normal by one in tangent space. The tangents follow from how the UVs change on the screen.
vec3 sf_tilted(vec3 normal, vec3 position, vec3 bump) {
    vec2 a = dFdx(sf_uv), b = dFdy(sf_uv);
    float turn = sign(a.x * b.y - a.y * b.x);
    vec3 right = turn * (dFdx(position) * b.y - dFdy(position) * a.y);
    vec3 up = turn * (dFdy(position) * a.x - dFdx(position) * b.x);
    right -= normal * dot(normal, right);
    up -= normal * dot(normal, up);
    if (length(right) * length(up) == 0.0) return normal;
    return normalize(bump.x * normalize(right) + bump.y * normalize(up) + bump.z * normal);
}
`;

async function textureOf({ image, filter, wrap, mipmap, blank }) {
  const texture = image ? await new THREE.TextureLoader().loadAsync(image) : new THREE.DataTexture(Uint8Array.from(blank), 1, 1);
  const nearest = filter === "nearest";
  texture.magFilter = texture.minFilter = nearest ? THREE.NearestFilter : THREE.LinearFilter;
  if (mipmap) texture.minFilter = nearest ? THREE.NearestMipmapLinearFilter : THREE.LinearMipmapLinearFilter;
  texture.wrapS = texture.wrapT = wrap === "clamp" ? THREE.ClampToEdgeWrapping : THREE.RepeatWrapping;
  return Object.assign(texture, { generateMipmaps: mipmap, needsUpdate: true });
}

const textures = new Map();

/** Resolves when the shader's images, if it has any, have loaded. */
export const ready = Promise.all(
  Object.values(parameters)
    .filter(({ type }) => type === "sampler2D")
    .map(async (parameter) => textures.set(parameter, await textureOf(parameter))),
);

// Colours are sRGB as a list or a CSS string, or else a THREE.Color. A choice may be given by its name.
function converted({ type, choices }, value) {
  if (typeof value === "string" && choices?.includes(value)) return choices.indexOf(value);
  if (type === "color") {
    return Array.isArray(value) ? new THREE.Color().setRGB(...value, THREE.SRGBColorSpace) : new THREE.Color(value);
  }
  if (!Array.isArray(value)) return value?.isTexture ? value : (value?.clone?.() ?? value);
  return type.startsWith("vec") ? new THREE[`Vector$${value.length}`](...value) : [...value];
}

// A `compiled` parameter is a constant in the code, so changing it compiles the material again.
function recompiling(material, value) {
  return {
    get value() {
      return value;
    },
    set value(next) {
      material.needsUpdate = next !== value;
      value = next;
    },
  };
}

function specialised(uniforms) {
  const constants = Object.entries(parameters).filter(([, { compiled }]) => compiled);
  const fix = (text, [name, { uniform }]) =>
    text.replace(`uniform bool $${uniform};`, `const bool $${uniform} = $${Boolean(uniforms[name].value)};`);
  return constants.reduce(fix, code);
}

function insert(source, anchor, text) {
  if (!source.includes(anchor)) throw new Error(`$name: this three.js has no "$${anchor}"`);
  return source.replace(anchor, () => text.replace("@", anchor));
}

export class $name extends THREE.MeshStandardMaterial {
  constructor(values = {}, options = {}) {
    super({ roughness: 1, metalness: $metalness, transparent: $transparent, alphaTest: $transparent ? 1 / 255 : 0, ...options });
    for (const name of Object.keys(values)) {
      if (!Object.hasOwn(parameters, name)) throw new Error(`$name has no parameter "$${name}"`);
    }
    const given = new Map(Object.entries(values));
    this.uniforms = Object.fromEntries(
      Object.entries(parameters).map(([name, parameter]) => {
        const uniform = { value: converted(parameter, given.get(name) ?? parameter.value ?? textures.get(parameter) ?? null) };
        if (uniform.value === null) ready.then(() => (uniform.value ??= textures.get(parameter)));
        return [name, parameter.compiled ? recompiling(this, uniform.value) : uniform];
      }),
    );
    /** The picture's size in pixels. It sets the pattern's proportions. */
    this.resolution = { value: new THREE.Vector2($width, $height) };
    /** How far a height of 1 stands above a height of 0, as a share of the picture's height. */
    this.reliefDepth = { value: $depth };
    /** The picture's width in metres, where it is mapped in the world. */
    this.worldSize = { value: size };
    /** A texture on the mesh's UVs, from which a coverage may be read. */
    this.coverageMask = { value: null };
  }

  onBeforeCompile(shader) {
    for (const [name, { uniform }] of Object.entries(parameters)) shader.uniforms[uniform] = this.uniforms[name];
    Object.assign(shader.uniforms, { sf_resolution: this.resolution, sf_depth: this.reliefDepth });
    Object.assign(shader.uniforms, { sf_size: this.worldSize, sf_mask: this.coverageMask });
    shader.vertexShader = insert(shader.vertexShader, "void main() {", `$${shared}$${colorAttribute}@`);
    shader.vertexShader = insert(shader.vertexShader, "#include <project_vertex>", `@$${vertex}`);
    const normal = size ? "mat3(viewMatrix) * sf_normal" : "sf_tilted(normal, -vViewPosition, sf_normal)";
    for (const [anchor, text] of [
      ["void main() {", `$${shared}$${specialised(this.uniforms)}\n@`],
      ["#include <map_fragment>", `$${fragment}@`],
      ["#include <roughnessmap_fragment>", "@\nroughnessFactor *= sf_maps.y;"],
      ["#include <metalnessmap_fragment>", $metalness ? "@\nmetalnessFactor *= sf_maps.z;" : "@"],
      ["#include <normal_fragment_maps>", `@\nnormal = $${normal};`],
    ]) {
      shader.fragmentShader = insert(shader.fragmentShader, anchor, text);
    }
  }

  // Every export has the same onBeforeCompile, by which three.js would take them for one program.
  customProgramCacheKey() {
    return shared + specialised(this.uniforms);
  }

  copy(source) {
    super.copy(source);
    for (const [name, parameter] of Object.entries(parameters)) {
      this.uniforms[name].value = converted(parameter, source.uniforms[name].value);
    }
    this.resolution.value.copy(source.resolution.value);
    for (const name of ["reliefDepth", "worldSize", "coverageMask"]) this[name].value = source[name].value;
    return this;
  }
}

export default $name;

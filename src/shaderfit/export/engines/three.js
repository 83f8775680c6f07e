// $heading
//
//   const material = new $name({ /* values by name */ }, { /* MeshStandardMaterial's options */ });
//   material.uniforms[name].value = ...;  // at any time
//
// It needs WebGLRenderer, and a mesh with UV coordinates. `parameters` describes each one, for building controls.
import * as THREE from "three";

export const parameters = {
$parameters
};

const code = /* glsl */ `
varying vec2 sf_uv;
uniform vec2 sf_resolution;
uniform float sf_depth;
$code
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

// Colours are sRGB as a list or a CSS string, or else a THREE.Color.
function converted({ type }, value) {
  if (type === "color") {
    return Array.isArray(value) ? new THREE.Color().setRGB(...value, THREE.SRGBColorSpace) : new THREE.Color(value);
  }
  if (!Array.isArray(value)) return value?.isTexture ? value : (value?.clone?.() ?? value);
  return type.startsWith("vec") ? new THREE[`Vector$${value.length}`](...value) : [...value];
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
        return [name, uniform];
      }),
    );
    /** The size in pixels of the picture that fills UV from 0 to 1. It sets the pattern's proportions. */
    this.resolution = { value: new THREE.Vector2($width, $height) };
    /** How far a height of 1 stands above a height of 0, as a share of the picture's height. */
    this.reliefDepth = { value: $depth };
  }

  onBeforeCompile(shader) {
    for (const [name, { uniform }] of Object.entries(parameters)) shader.uniforms[uniform] = this.uniforms[name];
    Object.assign(shader.uniforms, { sf_resolution: this.resolution, sf_depth: this.reliefDepth });
    shader.vertexShader = insert(shader.vertexShader, "void main() {", "varying vec2 sf_uv;\n@\nsf_uv = uv;");
    for (const [anchor, text] of [
      ["void main() {", `$${code}\n@`],
      [
        "#include <map_fragment>",
        `vec4 sf_color;
        float sf_height, sf_roughness, sf_metalness;
        vec3 sf_normal;
        sf_surface(sf_uv, sf_resolution, sf_depth, sf_color, sf_height, sf_roughness, sf_metalness, sf_normal);
        diffuseColor *= sf_color;
        @`,
      ],
      ["#include <roughnessmap_fragment>", "@\nroughnessFactor *= sf_roughness;"],
      ["#include <metalnessmap_fragment>", $metalness ? "@\nmetalnessFactor *= sf_metalness;" : "@"],
      ["#include <normal_fragment_maps>", "@\nnormal = sf_tilted(normal, -vViewPosition, sf_normal);"],
    ]) {
      shader.fragmentShader = insert(shader.fragmentShader, anchor, text);
    }
  }

  // Every export has the same onBeforeCompile, by which three.js would take them for one program.
  customProgramCacheKey() {
    return code;
  }

  copy(source) {
    super.copy(source);
    for (const [name, parameter] of Object.entries(parameters)) {
      this.uniforms[name].value = converted(parameter, source.uniforms[name].value);
    }
    this.resolution.value.copy(source.resolution.value);
    this.reliefDepth.value = source.reliefDepth.value;
    return this;
  }
}

export default $name;

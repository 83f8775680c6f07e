// The scenes of scene.py, which calls these functions in Chromium.
import * as THREE from "three";

const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
renderer.debug.onShaderError = (gl, program, ...stages) => {
  throw new Error(stages.map((stage) => gl.getShaderInfoLog(stage)).join("\n"));
};

async function live(file) {
  const module = await import(`./${file}`);
  await module.ready;
  return new module.default();
}

async function baked(folder, has, anisotropy) {
  const load = async (name) => {
    if (!has.includes(name)) return null;
    const texture = await new THREE.TextureLoader().loadAsync(`${folder}/${name}`);
    return Object.assign(texture, { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, anisotropy });
  };
  const [map, normalMap, orm] = await Promise.all(["color.png", "normal_gl.png", "orm.png"].map(load));
  map.colorSpace = THREE.SRGBColorSpace;
  const packed = orm ? { roughnessMap: orm, metalnessMap: orm, metalness: 1 } : { roughness: 0.8 };
  return new THREE.MeshStandardMaterial({ map, normalMap, ...packed });
}

function lit(background, sunward) {
  const scene = Object.assign(new THREE.Scene(), { background: new THREE.Color(background) });
  const sun = new THREE.DirectionalLight(0xfff4e5, 2.8);
  sun.position.set(...sunward);
  return [scene.add(sun, new THREE.HemisphereLight(0xdde8ff, 0x887766, 1.0)), sun];
}

let draw;

/** Sets up a wall 40 m long and 6 m high, seen from 1.5 m away, and gives the column at which it is 8 m along. */
export async function wall({ files, maps, size, anisotropy }) {
  const [scene] = lit(0xff00ff, [-0.5, 0.6, 0.6]), materials = {};
  for (const [kind, file] of Object.entries(files)) {
    materials[kind] = kind === "maps" ? await baked(file, maps, anisotropy) : await live(file);
  }
  const geometry = new THREE.PlaneGeometry(40, 6).translate(19, 0, 0), uv = geometry.attributes.uv;
  const { width, height } = materials.maps.map.image;
  for (let at = 0; at < uv.count; at++) uv.setXY(at, (uv.getX(at) * 40) / size, (uv.getY(at) * 6 * width) / height / size);
  const mesh = new THREE.Mesh(geometry), camera = new THREE.PerspectiveCamera(35, 16 / 9, 0.1, 100);
  scene.add(mesh);
  renderer.setSize(640, 360);
  draw = (kind, step) => {
    camera.position.set(0.005 * step, 0.001 * step, 1.5);
    camera.lookAt(camera.position.clone().add(new THREE.Vector3(1, 0, -0.6)));
    mesh.material = materials[kind];
    renderer.render(scene, camera);
  };
  for (const kind in materials) frame({ kind, step: 0 }); // This compiles them.
  return { far: Math.round(320 + 320 * new THREE.Vector3(8, 0, 0).project(camera).x) };
}

/** Draws the wall. With each step, the camera moves 5 mm along it and 1 mm up. */
export function frame({ kind, step }) {
  draw(kind, step);
  const gl = renderer.getContext();
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  return {};
}

export function picture() {
  return { url: renderer.domElement.toDataURL() };
}

function rock() {
  const geometry = new THREE.SphereGeometry(0.55, 96, 64), positions = geometry.attributes.position;
  for (let at = 0, p = new THREE.Vector3(); at < positions.count; at++) {
    p.fromBufferAttribute(positions, at);
    p.multiplyScalar(1 + 0.14 * Math.sin(5 * p.x + 1) * Math.cos(4 * p.z + 3 * p.y) + 0.05 * Math.sin(11 * p.y + 7 * p.x));
    positions.setXYZ(at, 1.3 * p.x, 0.8 * p.y, p.z);
  }
  geometry.computeVertexNormals();
  return geometry;
}

/** A wall, a floor, pillars, a ball and a rock, none of which has UVs, from far and from near. */
export async function room({ files, width }) {
  const [scene, sun] = lit(0xc9d8ea, [-9, 12, 10]), materials = await Promise.all(files.map(live));
  const pillar = new THREE.CylinderGeometry(0.3, 0.3, 3, 48);
  for (const [material, geometry, position] of [
    [0, new THREE.BoxGeometry(60, 3.4, 0.4), [24, 1.7, -0.2]],
    [1, new THREE.BoxGeometry(120, 0.2, 60), [24, -0.1, 0]],
    ...[0, 1, 2, 3, 4, 5].map((at) => [2, pillar, [1.6 + 4 * at, 1.5, 1.0]]),
    [3, new THREE.SphereGeometry(0.45, 64, 32), [0.2, 0.45, 1.3]],
    [4, rock(), [1.7, 0.25, 2.4]],
  ]) {
    const mesh = new THREE.Mesh(geometry.deleteAttribute("uv"), materials[material]);
    mesh.position.set(...position);
    scene.add(Object.assign(mesh, { castShadow: true, receiveShadow: true }));
  }
  renderer.shadowMap.enabled = sun.castShadow = true;
  Object.assign(sun.shadow.camera, { left: -22, right: 22, top: 22, bottom: -22 });
  sun.shadow.mapSize.setScalar(4096);
  sun.shadow.normalBias = 0.03;
  renderer.setSize(width, 0.7 * width);
  const camera = new THREE.PerspectiveCamera(42, 1 / 0.7, 0.1, 200);
  const views = [[[-3.2, 1.7, 4.6], [3, 1.0, 0.8]], [[0.1, 1.25, 3.3], [1.1, 0.25, 1.5]]].map(([eye, at]) => {
    camera.position.set(...eye);
    camera.lookAt(...at);
    renderer.render(scene, camera);
    if (renderer.getContext().isContextLost()) throw new Error("WebGL lost its context");
    return renderer.domElement.toDataURL();
  });
  return { views };
}

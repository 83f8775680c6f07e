"""Materials in a scene: their normals' cost, their size in metres, their mapping, and painted coverage."""

import json
import re

import pytest
import torch

import shaderfit as sf
from harness.browser import canvas_image
from harness.engine_hosts import SHARE, Case, blender, encoded, hlsl, samples, shapes, three
from harness.engine_hosts.godot_language import faults
from harness.programs import module
from shaderfit.backends import opengl
from shaderfit.materials import library

FILTERED = sf.Shader(samples.FILTERED)
RAMP = sf.Shader(shapes.RULERS["filtered"])
MOSS = """in vec2 uv; out vec4 color;
uniform float scale = 1.0, tint = 0.0;
uniform float moss_coverage = 0.25;  // range(0, 1)
void main() { color = vec4(tint * scale, step(uv.x, moss_coverage), 0, 1); }"""


@pytest.mark.parametrize(
    ("measure", "runs"),
    [("length(dFdx(uv) * 3.0) + length(dFdy(2.0 * uv))", 1), ("fwidth(uv.x)", 2), ("dFdx(d) + dFdy(d)", 2)],
)
def test_only_a_shader_that_filters_its_height_by_the_footprint_is_called_once(measure, runs, tmp_path):
    source = f"""in vec2 uv; out vec4 c; out float height;
        void main() {{ float d = length(uv); c = vec4(1); height = smoothstep(0.0, {measure}, d - 0.5); }}"""
    text = sf.Shader(source).export("three", tmp_path / "a.js")[0].read_text()
    assert len(re.findall(r"m_shade\(", text)) == 1 + runs


def test_in_cycles_the_footprint_is_drawn_out_at_a_slant(tmp_path):
    case = Case(FILTERED)
    assert case.agreements(*blender.draw([case], tmp_path, slant=70))["color"] >= SHARE


@pytest.mark.parametrize(("host", "ruler"), [("three", "filtered"), ("blender", "plain")])
def test_a_mapping_in_the_world_keeps_sizes_levels_and_normals_on_every_side(host, ruler, request, tmp_path):
    sources = [shapes.RULERS[ruler]]
    if host == "three":
        (views,) = shapes.in_three(sources, tmp_path, request.getfixturevalue("page"))
    else:
        (views,) = shapes.in_blender(sources, tmp_path)
    found = shapes.measures(views)
    # What is missed lies in the blend at the back of the cylinder, and in those between the sphere's gores.
    least = {"cube": 0.99, "turned cube": 0.99, "cylinder": 0.93, "sphere": 0.7}
    assert all(min(found[name].values()) > share for name, share in least.items()), found
    assert found["sphere"]["level"] > 0.95


@pytest.mark.parametrize(
    ("engine", "position", "facing", "tilted"),
    [
        ("", "float3(at, 0)", "float3(0, 0, -1)", (-0.3, 0.2, -1)),
        ("#define SHADERFIT_V_DOWN", "100 * float3(at.x, 0, at.y)", "float3(0, 1, 0)", (-0.3, 1, 0.2)),
    ],
)
def test_hlsl_maps_in_unitys_space_and_in_unreals(engine, position, facing, tilted, gl, tmp_path):
    (file,) = RAMP.export("hlsl", tmp_path / "ramp.hlsl", mapping="triplanar", size=2.0, depth=1.0)
    main = f"""float4 main(float4 pixel : SV_Position) : SV_Target {{
        float2 at = pixel.xy / 4; float3 color, normal; float metal, smooth;
        Ramp_short_float({position}, {facing}, float3(0, 0, 0), color, normal, metal, smooth);
        return float4(normal, color.r); }}"""
    drawn = torch.tensor(
        opengl.draw(hlsl.to_glsl(f"{engine}\n{file.read_text()}{main}", tmp_path), {}, 16, 2)
    )
    normal = torch.nn.functional.normalize(torch.tensor(tilted), dim=0)
    assert (drawn[:3] - normal.view(3, 1, 1)).abs().max() < 2e-3
    # The picture is 2 m wide, so its u gains 1 in 8 pixels.
    assert encoded(drawn[3, 0]).diff().mean() * 16 * 8 == pytest.approx(1, abs=0.01)


def test_godots_mapping_is_valid_and_loads_back_at_its_size(tmp_path):
    (file,) = RAMP.export("godot", tmp_path / "ramp.gdshader", mapping="triplanar", size=0.25)
    assert not faults(file.read_text())
    # It is read on a quad that is 1 m wide and lies around the origin.
    uv = (sf.load(file).render(width=8, backend="torch")[:2] - 0.5) * 16
    along = (torch.arange(8) - 3.5) / 2
    assert (uv - torch.stack(torch.meshgrid(along, -along, indexing="xy"))).abs().max() < 1e-3


def test_an_export_takes_its_size_from_the_fit_and_refuses_a_wrong_one(tmp_path):
    record = {"format": 2, "params": {}, "target": {"width": 16, "height": 8}, "size": 3.0}
    (fit := tmp_path / "fit.json").write_text(json.dumps(record))
    assert (
        "float Size = 3.0," in RAMP.export("osl", tmp_path / "a.osl", fit, mapping="triplanar")[0].read_text()
    )
    gltf = json.loads(FILTERED.export("maps", tmp_path / "maps", fit, width=8)[-1].read_text())
    assert gltf["accessors"][0]["max"] == [1.5, 0.75, 0]
    for options, words in (
        ({"size": -1}, "size must be a positive"),
        ({"mapping": "box"}, "'uv' or 'triplanar'"),
    ):
        with pytest.raises(sf.ShaderfitError, match=words):
            RAMP.export("three", tmp_path / "a.js", **options)


def test_a_vertex_colour_or_a_mask_drives_a_coverage_in_three(page, tmp_path):
    sf.Shader(MOSS).export("three", tmp_path / "moss.js")
    script = """(async () => {
        const THREE = await import("three"), Moss = (await import("./moss.js")).default;
        const renderer = (window.renderer ??= new THREE.WebGLRenderer({ preserveDrawingBuffer: true }));
        renderer.setSize(20, 2);
        const geometry = new THREE.PlaneGeometry(2, 2);
        const camera = new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1);
        const colors = Array(4).fill([0, 0.5, 0]).flat();
        geometry.setAttribute("color", new THREE.Float32BufferAttribute(colors, 3));
        return ["value", "vertex_g", "mask_b"].map((source) => {
            const material = new Moss({ moss_coverage_source: source });
            material.coverageMask.value = new THREE.DataTexture(Uint8Array.of(0, 0, 204, 255), 1, 1);
            material.coverageMask.value.needsUpdate = true;
            const scene = new THREE.Scene().add(new THREE.Mesh(geometry, material.clone()));
            renderer.render(scene.add(new THREE.AmbientLight(0xffffff, 9)), camera);
            return renderer.domElement.toDataURL();
        });
    })().catch(String).then(arguments[0])"""
    with three.opened(page, tmp_path):
        urls = page.execute_async_script(script)
    assert [float(canvas_image(url)[1].round().mean()) for url in urls] == pytest.approx([0.25, 0.5, 0.8])


def test_three_compiles_the_switch_for_tiling_again_when_it_changes(page, tmp_path):
    source = (
        "uniform bool tileable = false; // tiled(1)\nvoid main() { gl_FragColor = vec4(tileable, 0, 0, 1); }"
    )
    sf.Shader(source).export("three", tmp_path / "tile.js")
    script = """(async () => {
        const THREE = await import("three"), material = new (await import("./tile.js")).default();
        const renderer = (window.renderer ??= new THREE.WebGLRenderer({ preserveDrawingBuffer: true }));
        const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material));
        scene.add(new THREE.AmbientLight(0xffffff, 9));
        return [false, true, false, true].map((value) => {
            material.uniforms.tileable.value = value;
            renderer.render(scene, new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1));
            return renderer.domElement.toDataURL();
        });
    })().catch(String).then(arguments[0])"""
    with three.opened(page, tmp_path):
        urls = page.execute_async_script(script)
    assert [float(canvas_image(url)[0].round().mean()) for url in urls] == [0, 1, 0, 1]


def test_a_materials_pixel_counts_as_larger_only_at_a_slant():
    shader = sf.Shader(f"""uniform vec2 u_resolution; uniform float stretch;
    const float scale = 1.0; const int seed = 0; const bool tileable = false;
    {library.text(["grid"])}
    void main() {{
        measure(stretch * vec2(0.003, 0.004), vec2(-0.004, 0.003));
        gl_FragColor = vec4(length(footprint[1]) / 0.005);
    }}""")
    sizes = shader.render({"stretch": torch.tensor([1.0, 1.05, 2.0, 30.0])}, 1, backend="torch")[
        :, 0
    ].flatten()
    assert sizes.tolist() == pytest.approx([1, 1, 2, 2], abs=0.01)


def test_godot_reads_a_coverage_from_its_source_and_unitys_short_form_has_it(tmp_path):
    (file,) = sf.Shader(MOSS).export("godot", tmp_path / "moss.gdshader")
    assert not faults(file.read_text())
    again, mask = sf.load(file), torch.tensor([0.0, 0.0, 0.75]).view(3, 1, 1)
    sources = {"moss_coverage_source": torch.tensor([0, 1, 7]), "coverage_mask": mask}
    assert again.render(sources, 8)[:, 1].mean((1, 2)).tolist() == pytest.approx([0.25, 1, 0.75], abs=1e-5)
    text = sf.Shader(MOSS).export("hlsl", tmp_path / "moss.hlsl")[0].read_text()
    inputs = re.search(r"void Moss_short_float\((.*?)out ", text, re.DOTALL)[1]
    assert re.findall(r"(\w+),", inputs) == ["UV", "scale", "moss_coverage"]


def test_shader_graphs_own_kind_of_texture_is_taken(tmp_path):
    shader = sf.Shader(
        "in vec2 uv; uniform sampler2D paper; void main() { gl_FragColor = texture(paper, uv); }"
    )
    unity = """#define UNITY_TEXTURE_INCLUDED
        struct UnityTexture2D { Texture2D tex; }; struct UnitySamplerState { SamplerState samplerstate; };
        Texture2D image; SamplerState reading;\n"""
    main = """float4 main(float2 uv : TEXCOORD) : SV_Target {
        UnityTexture2D t; UnitySamplerState s; t.tex = image; s.samplerstate = reading;
        float3 c, n; float a, h, r; Note_float(uv, t, s, c, a, h, r, n); return float4(c, a); }"""
    text = shader.export("hlsl", tmp_path / "note.hlsl")[0].read_text()
    assert "textureLod(" in hlsl.to_glsl(unity + text + main, tmp_path)


@pytest.mark.parametrize("source", [samples.METAL.replace("metalness), 1.0)", "metalness), uv.x)"), MOSS])
def test_materialx_validates_the_material_and_generates_a_shader_that_reads_the_maps(source, tmp_path):
    mx, shaders = module("MaterialX"), module("MaterialX.PyMaterialXGenShader")
    files = sf.Shader(source, name='<a "b"> 木').export("maps", tmp_path, width=8)
    library, document = mx.createDocument(), mx.createDocument()
    mx.loadLibraries(mx.getDefaultDataLibraryFolders(), mx.getDefaultDataSearchPath(), library)
    mx.readFromXmlFile(document, str(tmp_path / "material.mtlx"))
    document.setDataLibrary(library)
    assert document.validate() == (True, "")
    generator = module("MaterialX.PyMaterialXGenGlsl").GlslShaderGenerator.create()
    context = shaders.GenContext(generator)
    context.registerSourceCodeSearchPath(mx.getDefaultDataSearchPath())
    code = generator.generate("made", *document.getMaterialNodes(), context).getSourceCode("pixel")
    read = {
        f"{name.replace('normal', 'normal_gl')}.png"
        for name in re.findall(r"uniform sampler2D (\w+)_map_file", code)
    }
    assert read == {"color.png", "roughness.png", "metalness.png", "normal_gl.png"} & {f.name for f in files}
    assert ("color_and_alpha" in code) == (source != MOSS)


def test_unitys_mask_map_has_metalness_occlusion_and_smoothness(tmp_path):
    sf.Shader(samples.METAL).export("maps", tmp_path, width=32)
    mask, orm = (sf.load_image(tmp_path / name) for name in ("mask_map.png", "orm.png"))
    assert torch.equal(mask[:2], orm[[2, 0]]) and (mask[3] + orm[1] - 1).abs().max() < 1.1 / 255


def test_a_shader_of_many_branches_is_drawn_inside_the_loop_that_takes_its_slopes(page, tmp_path):
    source = """in vec2 uv; out vec4 c; out float height;
        float turned(float x) { if (x > uv.y) return 0.5 * x; return x < 0.2 ? x + 0.25 : x; }
        void main() { float x = uv.x; %s c = vec4(x, x, x, 1); height = x; }""" % ("x = turned(x);" * 40)
    case = Case(sf.Shader(source))
    assert min(case.agreements(*three.draw([case], tmp_path, page)).values()) >= SHARE

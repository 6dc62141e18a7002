"""Run the browser's modules under Node, which comes from a wheel."""

import json
import subprocess
import sys
from pathlib import Path

from rewards.views import assets

NODE = Path(sys.executable).with_name("node")


def in_node(imports, body, data):
    """What the JavaScript `body` returns, given `data` as the browser gets it. `imports` is {name: file in web/}."""
    modules = {"unpack": "unpack.js", **imports}
    lines = [f"import {{ {name} }} from {json.dumps((assets.WEB / file).as_uri())};" for name, file in modules.items()]
    script = f"""
        {" ".join(lines)}
        import {{ readFileSync }} from "node:fs";
        const data = unpack(new Uint8Array(readFileSync(0)));
        const plain = (_, it) => (ArrayBuffer.isView(it) || it instanceof Map ? [...it] : it);
        console.log(JSON.stringify(await (async () => {{ {body} }})(), plain));
    """
    done = subprocess.run([NODE, "--input-type=module", "-e", script], input=assets.pack(data), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)

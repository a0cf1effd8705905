"""Package indexes and a conda channel of tiny packages, and a server for them on loopback."""

import base64
import contextlib
import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading
import zipfile


def record_line(file):
    path, content = file
    content = content if isinstance(content, bytes) else content.encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{path},sha256={digest.decode()},{len(content)}\n"


def publish(index, name, version, files, requires=""):
    folder = index / name
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{name.replace('-', '_')}-{version}"
    info = f"{stem}.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(map(record_line, files.items())) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    links = (f'<a href="{path.name}">{path.name}</a>' for path in folder.glob("*.whl"))
    (folder / "index.html").write_text("\n".join(links))


def publish_conda(channel, name, version, build, files, **more):
    record = {"name": name, "version": version, "build": build, "build_number": 0}
    record |= {"subdir": "linux-64", "depends": [], **more}
    paths = [
        {"_path": path, "path_type": "hardlink", "size_in_bytes": len(text)}
        for path, text in files.items()
    ]
    members = {
        "info/index.json": json.dumps(record),
        "info/files": "\n".join(files),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}),
        **files,
    }
    for subdir in ("linux-64", "noarch"):
        (channel / subdir).mkdir(parents=True, exist_ok=True)
        if not (channel / subdir / "repodata.json").exists():
            (channel / subdir / "repodata.json").write_text('{"info": {}, "packages": {}}')
    file = channel / f"linux-64/{name}-{version}-{build}.tar.bz2"
    with tarfile.open(file, "w:bz2") as archive:
        for path, text in members.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    listing = json.loads((channel / "linux-64/repodata.json").read_text())
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    listing["packages"][file.name] = {**record, "size": file.stat().st_size, "sha256": digest}
    (channel / "linux-64/repodata.json").write_text(json.dumps(listing))


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves a folder, but for the paths that hold a key of the server's `faults`."""

    def do_GET(self):
        self.server.requests.append(self.path)
        fault = next((how for part, how in self.server.faults.items() if part in self.path), None)
        if fault == "missing":
            self.send_error(404)
        elif fault == "stalled":
            self.server.stalled.set()
            self.server.closing.wait()
        elif fault == "truncated":
            with self.send_head() as file:
                self.wfile.write(file.read(200))
        else:
            super().do_GET()

    def do_CONNECT(self):
        self.server.strays.append(self.path)
        self.send_error(403)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serve(folder):
    """Also stands as the proxy, so that a request for any other host ends in `strays`."""
    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.faults, server.requests, server.strays = {}, [], []
        server.stalled, server.closing = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def confined_to(server, folder):
    """Variables that leave pip, uv and micromamba no index but `server`."""
    (folder / "empty.toml").write_text("")
    (folder / ".condarc").write_text(
        f"channel_alias: {server.url}\nchannels: [conda-forge]\n"
        f"mirrored_channels: {{conda-forge: ['{server.url}/conda-forge']}}\n"
        "remote_max_retries: 0\nuse_shards: false\n"
    )
    return {
        "HOME": str(folder),
        "GPUREADY_TORCH_INDEX": server.url + "/{build}",
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_INDEX_URL": f"{server.url}/default",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_RETRIES": "0",
        "UV_CONFIG_FILE": str(folder / "empty.toml"),
        "UV_DEFAULT_INDEX": f"{server.url}/default",
        "UV_HTTP_RETRIES": "0",
        "UV_PYTHON_DOWNLOADS": "never",
        "MAMBA_ROOT_PREFIX": str(folder / "mamba"),
        "http_proxy": server.url,
        "https_proxy": server.url,
        "no_proxy": "127.0.0.1",
    }


def contents(folder):
    """Every file under `folder`, with its bytes."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}

//! A SeaweedFS server on loopback, which speaks S3.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::{Run, Scratch, free_ports, wait_until};

const IDENTITIES: &str = r#"{"identities": [
    {"name": "tester", "credentials": [{"accessKey": "tester", "secretKey": "only-for-tests"}], "actions": ["Admin", "Read", "Write", "List"]}
]}"#;

/// It has one bucket, named `jobs`.
pub struct Seaweed {
    server: Child,
    port: u16,
    _folder: Scratch,
}

impl Seaweed {
    pub fn start() -> Self {
        let (folder, ports) = (Scratch::new(), free_ports::<8>());
        let mut command = Command::new(program());
        command.args([
            "server",
            "-s3",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-s3.port.iceberg=0",
        ]);
        command.args(["-dir=.", "-master.volumeSizeLimitMB=256", "-volume.max=16"]);
        command.arg("-s3.config").arg(folder.write("identities.json", IDENTITIES));
        let names = ["s3", "filer", "master", "volume"]
            .into_iter()
            .flat_map(|it| [format!("{it}.port"), format!("{it}.port.grpc")]);
        command.args(names.zip(ports).map(|(name, port)| format!("-{name}={port}")));
        let server = command.current_dir(folder.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let server = Self { server, port: ports[0], _folder: folder };
        // A bucket is a folder of the filer, and the first file in it waits for a volume.
        let put = "PUT /buckets/jobs/ready HTTP/1.0\r\nContent-Length: 2\r\n\r\nok";
        wait_until("SeaweedFS stores files", || ask(ports[2], put).is_some_and(|answer| answer.contains(" 201 ")));
        wait_until("SeaweedFS speaks S3", || ask(server.port, "GET / HTTP/1.0\r\n\r\n").is_some());
        server
    }

    /// The variables by which a job finds it.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", "tester".into()),
            ("AWS_SECRET_ACCESS_KEY", "only-for-tests".into()),
        ]
    }
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn ask(port: u16, request: &str) -> Option<String> {
    let (mut socket, mut answer) = (TcpStream::connect(("127.0.0.1", port)).ok()?, String::new());
    socket.write_all(request.as_bytes()).and_then(|()| socket.read_to_string(&mut answer)).ok()?;
    Some(answer)
}

/// The `weed` on the path, or else one from conda-forge.
fn program() -> PathBuf {
    if Command::new("weed").arg("version").output().is_ok() {
        return "weed".into();
    }
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("seaweedfs");
    if !prefix.join("bin/weed").exists() {
        assert!(
            Command::new("micromamba").output().is_ok(),
            "this test needs SeaweedFS's `weed`, or `micromamba` to fetch it"
        );
        let arguments = ["create", "--yes", "--channel", "conda-forge", "seaweedfs", "--prefix"];
        Command::new("micromamba").args(arguments).arg(&prefix).run_compiler().success();
    }
    prefix.join("bin/weed")
}

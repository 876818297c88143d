"""A certificate authority, as cert-manager or a cluster would have."""

import subprocess
from collections import namedtuple

from .objects import unique
from .programs import Certificate

Pair = namedtuple("Pair", "cert key")


class Authority(Certificate):
    def __init__(self, folder):
        super().__init__(folder, unique("ca"))
        self.folder = folder

    def issue(self, usage="serverAuth", subject="/CN=leaf", names="DNS:allot.test.svc,IP:127.0.0.1", days=1):
        name = unique("leaf")
        pair = Pair(self.folder / f"{name}.crt", self.folder / f"{name}.key")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-CA", self.cert, "-CAkey", self.key, "-days", str(days), "-subj", subject,
                        "-addext", "basicConstraints=CA:FALSE", "-addext", f"extendedKeyUsage={usage}",
                        "-addext", f"subjectAltName={names}", "-keyout", pair.key, "-out", pair.cert],
                       check=True, capture_output=True)
        return pair

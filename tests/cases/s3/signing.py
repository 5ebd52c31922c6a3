"""Signs each request in the form that S3 takes. moto reads the form, and does not check the signature."""

import hashlib

import httpx


class Signed(httpx.Auth):
    requires_request_body = True

    def auth_flow(self, request):
        signature = hashlib.sha256(request.method.encode() + request.url.raw_path + request.content).hexdigest()
        scope = "docs/20270101/us-east-1/s3/aws4_request"
        request.headers["Authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature={signature}"
        )
        yield request

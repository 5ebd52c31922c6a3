from refusals import Refused


def rename(etag):
    if etag != "v8":
        raise Refused("stale", "The document is now at v8.", current="v8")
    return {"etag": "v9"}

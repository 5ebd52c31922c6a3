title: The type URI counts as the code, and an unstated status is not claimed
x-checked: [refused, code]
retry: never
before: {request: GET /typed}

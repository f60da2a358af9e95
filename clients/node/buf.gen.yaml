version: v2
inputs:
  - directory: proto
plugins:
  - local: [node, node_modules/ts-proto/protoc-gen-ts_proto]
    out: gen
    opt:
      - outputServices=grpc-js
      - outputJsonMethods=false
      - outputPartialMethods=false
      - removeEnumPrefix=true

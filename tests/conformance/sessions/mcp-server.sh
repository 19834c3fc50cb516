#!/bin/sh
# An MCP server with no tools, which notes what it was started with.
echo "token=${API_TOKEN:-} args=$*" >"{root}/saw-server"
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case "$line" in
  *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}' ;;
  *'"tools/list"'*) result='{"tools":[]}' ;;
  *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done

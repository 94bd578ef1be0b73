# Envoy on port 10000, before an MCP server pinned as "files" (port 3001) and a
# REST service pinned as "shop" (port 8000). Groundwall sees calls only.
static_resources:
  listeners:
    - address:
        socket_address: {address: 127.0.0.1, port_value: 10000}
      per_connection_buffer_limit_bytes: 8388608
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: tools
                normalize_path: true
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      # Each route replaces this, to name its server by path_prefix.
                      http_service:
                        server_uri: &uri {uri: groundwall, cluster: groundwall, timeout: 35s}
                        path_prefix: /unnamed
                        authorization_response: &response
                          allowed_upstream_headers:
                            patterns: [{exact: groundwall-certificate}, {exact: groundwall-arguments-salt}]
                          dynamic_metadata_from_headers:
                            patterns: [{exact: groundwall-status}]
                      allowed_headers:
                        patterns: [{safe_regex: {regex: ".+"}}]
                      with_request_body:
                        max_request_bytes: 4194304
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                # In this protocol 200 allows, so a refused MCP call comes as a
                # 403. The client must get it as a 200, or it ends its session.
                local_reply_config:
                  mappers:
                    - status_code: 200
                      filter:
                        metadata_filter:
                          match_if_key_not_found: false
                          matcher:
                            filter: envoy.filters.http.ext_authz
                            path: [{key: groundwall-status}]
                            value: {string_match: {exact: "200"}}
                route_config:
                  virtual_hosts:
                    - name: tools
                      domains: ["*"]
                      routes:
                        - match: {path: /mcp}
                          # A stream of events may stay open for ever, and MCP
                          # servers on loopback refuse any other Host.
                          route: {cluster: files, timeout: 0s, host_rewrite_literal: localhost}
                          typed_per_filter_config:
                            envoy.filters.http.ext_authz:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                              check_settings:
                                http_service: {path_prefix: /files, server_uri: *uri, authorization_response: *response}
                        - match: {prefix: /v1/}
                          route: {cluster: shop}
                          typed_per_filter_config:
                            envoy.filters.http.ext_authz:
                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                              check_settings:
                                http_service: {path_prefix: /shop, server_uri: *uri, authorization_response: *response}
  clusters:
    - name: groundwall
      load_assignment:
        cluster_name: groundwall
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 9192}
    - name: files
      load_assignment:
        cluster_name: files
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3001}
    - name: shop
      load_assignment:
        cluster_name: shop
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8000}

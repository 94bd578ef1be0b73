# An MCP server with Envoy and Groundwall beside it. The server listens on
# loopback only, so the one way to it is through Envoy.
#
# Replace the two images under registry.example, and the bundle server's URL.
apiVersion: v1
kind: ConfigMap
metadata:
  name: files
data:
  opa.yaml: |
    services:
      bundles: {url: "https://bundles.example"}
    bundles:
      groundwall: {service: bundles, resource: groundwall.tar.gz}
    plugins:
      groundwall:
        addr: 0.0.0.0:8282
        envoy:
          grpc_addr: 127.0.0.1:9191
          server: files
          servers:
            - {name: files, url: "http://127.0.0.1:3001/mcp"}
  envoy.yaml: |
    static_resources:
      listeners:
        - address:
            socket_address: {address: 0.0.0.0, port_value: 10000}
          per_connection_buffer_limit_bytes: 8388608
          filter_chains:
            - filters:
                - name: envoy.filters.network.http_connection_manager
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                    stat_prefix: tools
                    normalize_path: true
                    http_filters:
                      - name: envoy.filters.http.ext_proc
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                          grpc_service:
                            envoy_grpc: {cluster_name: groundwall}
                          processing_mode:
                            request_header_mode: SEND
                            request_body_mode: FULL_DUPLEX_STREAMED
                            request_trailer_mode: SEND
                            response_header_mode: SEND
                            response_body_mode: FULL_DUPLEX_STREAMED
                            response_trailer_mode: SEND
                          message_timeout: 35s # above Groundwall's decision_timeout
                          allow_content_length_header: true # for servers that cannot read a chunked request
                          metadata_options:
                            receiving_namespaces: {untyped: [groundwall]}
                      - name: envoy.filters.http.router
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                    route_config:
                      virtual_hosts:
                        - name: tools
                          domains: ["*"]
                          routes:
                            - match: {path: /mcp}
                              # A stream of events may stay open for ever, and MCP
                              # servers on loopback refuse any other Host.
                              route: {cluster: files, timeout: 0s, host_rewrite_literal: localhost}
      clusters:
        - name: groundwall
          load_assignment:
            cluster_name: groundwall
            endpoints:
              - lb_endpoints:
                  - endpoint:
                      address:
                        socket_address: {address: 127.0.0.1, port_value: 9191}
          typed_extension_protocol_options:
            envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
              "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
              explicit_http_config: {http2_protocol_options: {}}
        - name: files
          load_assignment:
            cluster_name: files
            endpoints:
              - lb_endpoints:
                  - endpoint:
                      address:
                        socket_address: {address: 127.0.0.1, port_value: 3001}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: files
spec:
  serviceName: files
  replicas: 1
  selector:
    matchLabels: {app: files}
  template:
    metadata:
      labels: {app: files}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532}
      # As native sidecars, these start before Envoy and stop after it.
      initContainers:
        - name: server
          image: registry.example/your-mcp-server # on 127.0.0.1:3001
          restartPolicy: Always
        - name: groundwall
          image: registry.example/groundwall
          restartPolicy: Always
          # OPA's own API gets a socket that no other container can reach.
          args: [run, --server, --config-file=/config/opa.yaml, --addr=unix:///state/opa.sock]
          env:
            - {name: GROUNDWALL_STATE, value: /state/groundwall}
            - {name: GROUNDWALL_CACHE, value: /state/cache}
          ports:
            - {name: tasks, containerPort: 8282}
          readinessProbe:
            httpGet: {path: /health, port: tasks}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: state, mountPath: /state}
      containers:
        - name: envoy
          image: envoyproxy/envoy:distroless-v1.40.0
          args: [--config-path, /config/envoy.yaml, --disable-hot-restart]
          ports:
            - {name: mcp, containerPort: 10000}
          readinessProbe:
            tcpSocket: {port: mcp}
          lifecycle:
            preStop:
              sleep: {seconds: 10} # Envoy does not drain on SIGTERM
          securityContext: *confined
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: files}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: files
spec:
  selector: {app: files}
  ports:
    - {name: mcp, port: 80, targetPort: mcp}
    - {name: tasks, port: 8282, targetPort: tasks}

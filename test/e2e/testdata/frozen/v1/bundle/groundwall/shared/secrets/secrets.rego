# METADATA
# description: Send nothing after reading secrets.
package groundwall.shared.secrets

deny contains "this task has read a secret, so it may send nothing out" if {
	"outbound" in input.tool.tags
	groundwall.called({"tag": "secret"})
}

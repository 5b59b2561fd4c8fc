# What `rollout-top check` needs in one namespace. Bind it together with rollout-top-read-only.
# It sends only dry runs, but RBAC cannot tell those from real writes: whoever has this Role can run any pod here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-check
rules:
  # A dry run of each workload.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [create, patch]
  # A dry run of one of its pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  # Whether they exist. No value is read, but this right allows that too.
  - apiGroups: [""]
    resources: [secrets, serviceaccounts]
    verbs: [get]
  # Whether the release changes what admission allows.
  - apiGroups: [""]
    resources: [limitranges, namespaces]
    verbs: [get]

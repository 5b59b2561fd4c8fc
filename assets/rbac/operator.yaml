# Everything that rollout-top writes in one namespace. Bind it together with rollout-top-read-only.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-operator
rules:
  # Scale and remove.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale, replicasets/scale]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [replicationcontrollers/scale]
    verbs: [get, patch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs/scale]
    verbs: [get, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [get, patch]
  # Deletion costs, annotations on pods, remove and replace. Only a pod that is not ready is deleted.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # Policy, pace, undo, restart, pause, resume, set, annotate, nudge, and suspending Flux.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [patch]
  # Taking a hold off an old ReplicaSet.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [patch]
  # An Event for each change.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Autoscaler bounds.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, patch]

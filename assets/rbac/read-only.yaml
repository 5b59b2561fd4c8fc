# Everything that rollout-top reads in one namespace. See docs/setup.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-read-only
rules:
  # The core view.
  - apiGroups: [apps]
    resources: [deployments, replicasets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # Other kinds of workload.
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets, controllerrevisions]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch]
  # Services, causes, warnings and logs.
  - apiGroups: [""]
    resources: [services, events, resourcequotas, limitranges]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # When a ConfigMap was written. Only its metadata is read, but this right allows its data too.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # Whether a claim exists, and how many pods can use it.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]

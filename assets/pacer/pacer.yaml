# Paces every Deployment of one namespace that has the emulated TerminationComplete.
# Build the image with the Dockerfile beside this file, and name it below.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout-top-pacer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-pacer
rules:
  # Count the pods. Events and quotas tell it when a quota has refused one.
  - apiGroups: [""]
    resources: [pods, events, resourcequotas, limitranges]
    verbs: [list, watch]
  # Pause and resume.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, patch]
  # The patch only takes a hold off an old ReplicaSet.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollout-top-pacer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rollout-top-pacer
subjects:
  - kind: ServiceAccount
    name: rollout-top-pacer
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollout-top-pacer
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rollout-top-pacer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rollout-top-pacer
    spec:
      serviceAccountName: rollout-top-pacer
      containers:
        - name: pacer
          image: registry.example.com/rollout-top:0.1.0
          args: [pace, --all]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}

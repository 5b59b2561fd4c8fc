# Suspending an Argo CD Application. Bind it together with rollout-top-gitops-read-only.
# Whoever may patch an Application can make Argo CD deploy anything, so narrow it with resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-gitops-operator
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [patch]

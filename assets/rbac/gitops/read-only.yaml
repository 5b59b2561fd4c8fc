# What Argo CD and Flux will do about a change. Apply it in the namespace of their objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-top-gitops-read-only
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get]

//! What is recorded of every object but a pod. docs/history.md tells users the same.

use super::shape::Keep::{self, Fields};
use super::shape::{Others, Shape};
use crate::model::{CREATED_BY_HAND, FLUX_DRIFT_DETECTION, FLUX_RECONCILE, RESTARTED_AT, Resource};

pub fn shape_of(resource: Resource) -> &'static Shape {
    match resource {
        Resource::Of(_) => &WORKLOAD,
        Resource::ControllerRevisions => &CONTROLLER_REVISION,
        Resource::Services => &SERVICE,
        Resource::Autoscalers => &AUTOSCALER,
        Resource::DisruptionBudgets => &DISRUPTION_BUDGET,
        Resource::Quotas => &QUOTA,
        Resource::LimitRanges => &LIMIT_RANGE,
        Resource::RuntimeClasses => &RUNTIME_CLASS,
        Resource::Events | Resource::NormalEvents(_) => &EVENT,
        Resource::Pods
        | Resource::Nodes
        | Resource::Claims
        | Resource::ConfigMaps
        | Resource::Applications
        | Resource::ApplicationSets
        | Resource::Kustomizations
        | Resource::HelmReleases => &Shape::NOTHING,
    }
}

/// That it is there, and no more.
const PRESENCE: Keep = Fields(&Shape::NOTHING);
/// The names of its fields, and no values.
const KEYS: Keep = Fields(&Shape::NOTHING.others(Others::Emptied));

const REFERENCE: Keep = Fields(&Shape::of(&[
    "apiVersion",
    "kind",
    "name",
    "uid",
    "controller",
]));

const CONDITION: Keep = Fields(
    &Shape::of(&[
        "type",
        "status",
        "reason",
        "lastTransitionTime",
        "lastUpdateTime",
    ])
    .with(&[MESSAGE]),
);

const MESSAGE: (&str, Keep) = ("message", Keep::KnownPhrases);
const METADATA: (&str, Keep) = ("metadata", Fields(&OWN_METADATA));

const OWN_METADATA: Shape = Shape::of(&[
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
])
.with(&[
    ("ownerReferences", REFERENCE),
    ("labels", Fields(&LABELS)),
    ("annotations", Fields(&ANNOTATIONS)),
    ("managedFields", Fields(&MANAGER)),
]);

const LABELS: Shape = Shape::of(&[
    "rollout-top/",
    "app.kubernetes.io/instance",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    "scaledobject.keda.sh/name",
    "argocd.argoproj.io/instance",
    "kustomize.toolkit.fluxcd.io/ssa",
    FLUX_RECONCILE,
    FLUX_DRIFT_DETECTION,
]);

const ANNOTATIONS: Shape = Shape::of(&[
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "rollout.argoproj.io/revision",
    "rollout.argoproj.io/revision-history",
    "rollout.argoproj.io/workload-generation",
    "openshift.io/deployment-config.latest-version",
    "argocd.argoproj.io/tracking-id",
    "meta.helm.sh/release-name",
    CREATED_BY_HAND,
    "kustomize.toolkit.fluxcd.io/ssa",
    FLUX_RECONCILE,
    FLUX_DRIFT_DETECTION,
])
.with(&[(
    "kubectl.kubernetes.io/last-applied-configuration",
    Keep::Replicas,
)]);

const MANAGER: Shape =
    Shape::of(&["manager", "operation", "time"]).with(&[("fieldsV1", Fields(&OWNED))]);

const OWNED: Shape =
    Shape::NOTHING.with(&[("f:spec", KEYS), ("f:metadata", Fields(&OWNED_METADATA))]);

const OWNED_METADATA: Shape = Shape::NOTHING.with(&[
    ("f:labels", Fields(&Shape::of(&["f:rollout-top/"]))),
    (
        "f:annotations",
        Fields(&Shape::of(&["f:meta.helm.sh/release-name"])),
    ),
]);

const WORKLOAD: Shape = Shape::NOTHING.with(&[
    METADATA,
    ("spec", Fields(&SPEC)),
    ("status", Fields(&STATUS)),
]);

const SPEC: Shape = Shape::of(&[
    "replicas",
    "paused",
    "suspend",
    "selector",
    "minReadySeconds",
    "progressDeadlineSeconds",
    "podReplacementPolicy",
    "parallelism",
    "completions",
    "podManagementPolicy",
    "ordinals",
    "persistentVolumeClaimRetentionPolicy",
    "restartAt",
])
.with(&[
    ("template", Keep::CachedFields(&TEMPLATE)),
    ("strategy", Fields(&STRATEGY)),
    ("updateStrategy", Fields(&STRATEGY)),
    ("podFailurePolicy", PRESENCE),
    ("volumeClaimTemplates", Fields(&CLAIM_TEMPLATE)),
    ("triggers", PRESENCE),
    ("workloadRef", PRESENCE),
]);

const CLAIM_TEMPLATE: Shape = Shape::NOTHING.with(&[("metadata", REFERENCE)]);

const STRATEGY: Shape = Shape::of(&["type"]).with(&[
    ("rollingUpdate", Fields(&LIMITS)),
    ("rollingParams", Fields(&LIMITS)),
    ("canary", Fields(&CANARY)),
    ("blueGreen", Fields(&BLUE_GREEN)),
]);

const LIMITS: Shape = Shape::of(&["maxSurge", "maxUnavailable", "partition"]);
const CANARY: Shape = LIMITS.with(&[("steps", Fields(&STEP)), ("trafficRouting", PRESENCE)]);

const STEP: Shape = Shape::of(&["setWeight"])
    .with(&[("pause", DURATION), ("experiment", DURATION)])
    .others(Others::Emptied);

const DURATION: Keep = Fields(&Shape::of(&["duration"]));
const BLUE_GREEN: Shape = Shape::of(&["autoPromotionEnabled", "autoPromotionSeconds"]);

const STATUS: Shape = Shape::of(&[
    "observedGeneration",
    "replicas",
    "updatedReplicas",
    "readyReplicas",
    "availableReplicas",
    "collisionCount",
    "currentRevision",
    "updateRevision",
    "currentNumberScheduled",
    "desiredNumberScheduled",
    "updatedNumberScheduled",
    "numberAvailable",
    "numberMisscheduled",
    "active",
    "succeeded",
    "failed",
    "latestVersion",
    "phase",
    "currentPodHash",
    "stableRS",
    "currentStepIndex",
    "controllerPause",
    "workloadObservedGeneration",
    "restartedAt",
])
.with(&[
    ("conditions", CONDITION),
    MESSAGE,
    ("pauseConditions", CONDITION),
    ("blueGreen", Fields(&Shape::of(&["activeSelector"]))),
]);

// A template is masked, and not dropped: revisions are told apart by all that is in it.
const TEMPLATE: Shape = Shape::NOTHING.with(&[
    ("metadata", Fields(&TEMPLATE_METADATA)),
    ("spec", Fields(&POD_SPEC)),
]);

const TEMPLATE_METADATA: Shape =
    Shape::of(&["labels"]).with(&[("annotations", Fields(&TEMPLATE_ANNOTATIONS))]);

const TEMPLATE_ANNOTATIONS: Shape = Shape::of(&[RESTARTED_AT]).others(Others::MaskedWithTheirKeys);

const POD_SPEC: Shape = Shape::of(&[
    "terminationGracePeriodSeconds",
    "activeDeadlineSeconds",
    "priorityClassName",
    "runtimeClassName",
    "schedulerName",
    "hostNetwork",
    "resources",
])
.with(&[
    ("containers", Fields(&CONTAINER)),
    ("initContainers", Fields(&CONTAINER)),
    ("volumes", Fields(&VOLUME)),
    ("affinity", Fields(&AFFINITY)),
])
.others(Others::Masked);

const VOLUME: Shape = Shape::of(&["name"])
    .with(&[("persistentVolumeClaim", Fields(&CLAIM))])
    .others(Others::Masked);

const CLAIM: Shape = Shape::of(&["claimName"]).others(Others::Masked);

const AFFINITY: Shape = Shape::NOTHING
    .with(&[("podAntiAffinity", Fields(&ANTI_AFFINITY))])
    .others(Others::Masked);

const ANTI_AFFINITY: Shape = Shape::NOTHING
    .with(&[(
        "requiredDuringSchedulingIgnoredDuringExecution",
        Fields(&TERM),
    )])
    .others(Others::Masked);

const TERM: Shape = Shape::of(&["labelSelector", "matchLabelKeys"]).others(Others::Masked);
const PORT: Shape =
    Shape::of(&["name", "containerPort", "hostPort", "protocol"]).others(Others::Masked);

const CONTAINER: Shape = Shape::of(&["name", "image", "restartPolicy", "resources"])
    .with(&[("env", Fields(&VARIABLE)), ("ports", Fields(&PORT))])
    .others(Others::Masked);

const VARIABLE: Shape = Shape::NOTHING.with(&[
    ("name", Keep::Masked),
    ("value", Keep::Masked),
    ("valueFrom", Keep::Masked),
]);

const CONTROLLER_REVISION: Shape =
    Shape::of(&["revision"]).with(&[METADATA, ("data", Fields(&PATCH))]);

const PATCH: Shape = Shape::NOTHING.with(&[("spec", Fields(&SPEC))]);

const SERVICE: Shape = Shape::NOTHING.with(&[
    ("metadata", Fields(&SERVICE_METADATA)),
    ("spec", Fields(&SERVICE_SPEC)),
]);
const SERVICE_METADATA: Shape = Shape::of(OWN_METADATA.whole).with(&[
    ("labels", Keep::Whole),
    ("managedFields", Fields(&SERVICE_MANAGER)),
]);
const SERVICE_MANAGER: Shape =
    Shape::of(MANAGER.whole).with(&[("fieldsV1", Fields(&OWNED_OF_A_SERVICE))]);
const OWNED_OF_A_SERVICE: Shape = Shape::NOTHING.with(&[
    ("f:spec", KEYS),
    (
        "f:metadata",
        Fields(&Shape::NOTHING.with(&[("f:labels", KEYS)])),
    ),
]);
const SERVICE_SPEC: Shape = Shape::of(&["type", "selector", "publishNotReadyAddresses"]).with(&[
    (
        "ports",
        Fields(&Shape::of(&["port", "protocol", "targetPort"])),
    ),
    ("clusterIP", Keep::IfNone),
]);

const AUTOSCALER: Shape = Shape::NOTHING.with(&[
    METADATA,
    ("spec", Fields(&AUTOSCALER_SPEC)),
    ("status", Fields(&AUTOSCALER_STATUS)),
]);

const AUTOSCALER_SPEC: Shape = Shape::of(&["minReplicas", "maxReplicas"])
    .with(&[("scaleTargetRef", REFERENCE), ("metrics", Fields(&METRIC))]);

const AUTOSCALER_STATUS: Shape = Shape::of(&["currentReplicas", "desiredReplicas"]).with(&[
    ("currentMetrics", Fields(&METRIC)),
    ("conditions", CONDITION),
]);

const METRIC: Shape = Shape::NOTHING.with(&[
    ("resource", Fields(&SOURCE)),
    ("containerResource", Fields(&SOURCE)),
    ("pods", Fields(&SOURCE)),
    ("object", Fields(&SOURCE)),
    ("external", Fields(&SOURCE)),
]);

const SOURCE: Shape = Shape::of(&["name", "target", "current"]).with(&[("metric", REFERENCE)]);

const DISRUPTION_BUDGET: Shape = Shape::NOTHING.with(&[
    METADATA,
    (
        "spec",
        Fields(&Shape::of(&[
            "selector",
            "minAvailable",
            "maxUnavailable",
            "unhealthyPodEvictionPolicy",
        ])),
    ),
    (
        "status",
        Fields(&Shape::of(&[
            "observedGeneration",
            "disruptionsAllowed",
            "currentHealthy",
            "desiredHealthy",
            "expectedPods",
        ])),
    ),
]);

const QUOTA: Shape = Shape::NOTHING.with(&[
    METADATA,
    ("spec", Fields(&Shape::of(&["scopes", "scopeSelector"]))),
    ("status", Fields(&Shape::of(&["hard", "used"]))),
]);

const LIMIT_RANGE: Shape = Shape::NOTHING.with(&[METADATA, ("spec", Fields(&LIMIT_RANGE_SPEC))]);
const LIMIT_RANGE_SPEC: Shape = Shape::NOTHING.with(&[("limits", Fields(&DEFAULTS))]);
const DEFAULTS: Shape = Shape::of(&["type", "default", "defaultRequest"]);
const RUNTIME_CLASS: Shape = Shape::of(&["overhead"]).with(&[METADATA]);

const EVENT: Shape = Shape::of(&[
    "type",
    "reason",
    "count",
    "firstTimestamp",
    "lastTimestamp",
    "eventTime",
    "series",
])
.with(&[
    ("metadata", Fields(&Shape::of(OWN_METADATA.whole))),
    MESSAGE,
    ("involvedObject", REFERENCE),
]);

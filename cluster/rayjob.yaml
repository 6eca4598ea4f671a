# One run on Kubernetes, on a cluster that KubeRay creates for it and deletes afterwards.
# Set the image (see Dockerfile) and a volume claim that contains the input, then:
#   kubectl apply -f cluster/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distbn
spec:
  entrypoint: distbn learn /data/table.csv --runtime ray --out /data/run
  runtimeEnvYAML: |
    env_vars:
      RAY_JOB_STOP_WAIT_TIME_S: "120"
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    headGroupSpec:
      # The head's cores are reserved for the coordinator and Ray.
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          securityContext:
            fsGroup: 1000
          containers:
            - name: ray-head
              image: distbn:latest
              imagePullPolicy: IfNotPresent
              resources:
                requests: {cpu: "2", memory: 16Gi}
                limits: {cpu: "2", memory: 16Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: distbn-data}
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: distbn:latest
                imagePullPolicy: IfNotPresent
                resources:
                  requests: {cpu: "8", memory: 64Gi}
                  limits: {cpu: "8", memory: 64Gi}

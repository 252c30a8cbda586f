//go:build unix

package deploy_test

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type objects map[string]object

// object has the fields, of all kinds, that the tests read.
type object struct {
	Kind     string
	Metadata metadata
	Data     map[string][]byte
	Spec     struct {
		rules
		Replicas                 int
		ServiceName              string
		PublishNotReadyAddresses bool
		Selector                 jsontext.Value
		Template                 struct {
			Metadata metadata
			Spec     podSpec
		}
		VolumeClaimTemplates []struct{ Metadata metadata }
		Endpoints            []endpoint
	}
}

type metadata struct {
	Name   string
	Labels map[string]string
}

type keyRef struct{ Name, Key string }

// endpoint is a ServiceMonitor's.
type endpoint struct {
	Port, Scheme  string
	Authorization struct{ Credentials keyRef }
	TLSConfig     struct {
		ServerName string
		CA         struct{ Secret keyRef }
	}
	Relabelings []struct{ TargetLabel, Replacement string }
}

type podSpec struct {
	TerminationGracePeriodSeconds int
	Containers                    []containerSpec
	Volumes                       []struct {
		Name   string
		Secret struct {
			SecretName string
			Items      []struct{ Key, Path string }
		}
		PersistentVolumeClaim struct{ ClaimName string }
	}
}

type containerSpec struct {
	Image         string
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef     struct{ FieldPath string }
			SecretKeyRef keyRef
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	StartupProbe, LivenessProbe, ReadinessProbe probe
}

type probe struct {
	HTTPGet struct{ Scheme, Port, Path string }
}

func (s containerSpec) port(name string) string {
	for _, p := range s.Ports {
		if p.Name == name {
			return fmt.Sprint(p.ContainerPort)
		}
	}
	return name
}

func (m *machine) secret(all objects, ref keyRef) string {
	value, ok := all["Secret/"+ref.Name].Data[ref.Key]
	if !ok {
		m.t.Fatalf("no Secret %q has %q", ref.Name, ref.Key)
	}
	return string(value)
}

// pods returns a workload's, which have not started.
func (m *machine) pods(all objects, workload string) (pods []*container) {
	o := all[workload]
	service := all["Service/"+cmp.Or(o.Spec.ServiceName, o.Metadata.Name)].Spec
	if !maps.Equal(decode[map[string]string](m.t, string(service.Selector)), o.Spec.Template.Metadata.Labels) {
		m.t.Errorf("the Service of %s selects %s", workload, service.Selector)
	}
	for i := range o.Spec.Replicas {
		name := fmt.Sprint(o.Metadata.Name, "-", i)
		// Only so has a pod a name in DNS before it is ready.
		if service.PublishNotReadyAddresses {
			m.hosts[name+"."+o.Spec.ServiceName+"."+namespace+".svc"] = name
		}
		pods = append(pods, m.pod(all, o, name))
	}
	return pods
}

func (m *machine) pod(all objects, workload object, name string) *container {
	spec := workload.Spec.Template.Spec.Containers[0]
	c := m.newContainer(name, spec.Image)
	if spec.Command != nil {
		c.command = spec.Command
	}
	c.command = slices.Concat(c.command, spec.Args)
	fields := map[string]string{"metadata.name": name, "status.podIP": "127.0.0.1", "metadata.labels['topology.kubernetes.io/zone']": "a"}
	for _, variable := range spec.Env {
		value := variable.Value + fields[variable.ValueFrom.FieldRef.FieldPath]
		if ref := variable.ValueFrom.SecretKeyRef; ref.Name != "" {
			value = m.secret(all, ref)
		}
		c.env[variable.Name] = value
		for i, word := range c.command {
			c.command[i] = strings.ReplaceAll(word, "$("+variable.Name+")", value)
		}
	}
	volumes := m.volumes(all, workload, name)
	for _, mount := range spec.VolumeMounts {
		c.mounts[mount.MountPath] = volumes[mount.Name]
	}
	for _, p := range []probe{spec.StartupProbe, spec.LivenessProbe, spec.ReadinessProbe} {
		c.probes = append(c.probes, func() error {
			_, err := get(m.t, kubelet, p.HTTPGet.Scheme+"://"+m.address(name, spec.port(p.HTTPGet.Port))+p.HTTPGet.Path, "")
			return err
		})
	}
	return c
}

// volumes returns the directory of each that a pod has.
func (m *machine) volumes(all objects, workload object, pod string) map[string]string {
	dirs := map[string]string{}
	for _, claim := range workload.Spec.VolumeClaimTemplates {
		dirs[claim.Metadata.Name] = m.volume(pod, claim.Metadata.Name)
	}
	for _, v := range workload.Spec.Template.Spec.Volumes {
		dirs[v.Name] = m.volume(pod, v.Name)
		for _, item := range v.Secret.Items {
			write(m.t, dirs[v.Name], item.Path, m.secret(all, keyRef{v.Secret.SecretName, item.Key}))
		}
		if claim := v.PersistentVolumeClaim.ClaimName; claim != "" {
			if dirs[v.Name] = m.volume(claim); all["PersistentVolumeClaim/"+claim].Kind == "" {
				m.t.Fatalf("there is no claim %s", claim)
			}
		}
	}
	return dirs
}

func startAll(pods ...*container) []*container {
	for _, pod := range pods {
		pod.start()
	}
	awaitReady(pods...)
	return pods
}

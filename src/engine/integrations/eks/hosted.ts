import { say } from '../../../model/text.js';

/** EKS Auto Mode runs these CSI drivers out of sight, so no workload in the cluster stands for them. */
export const isHostedDriver = (driver: string) => driver.endsWith('.eks.amazonaws.com');

/** Resources that EKS itself advertises, and no device plugin. */
const RESOURCES = new Map([
  [
    'vpc.amazonaws.com/pod-eni',
    {
      fact: say`A SecurityGroupPolicy gives the pod a network interface of its own, which a node offers only with a trunk interface.`,
      advice: say`Set ${'ENABLE_POD_ENI=true'} on the VPC CNI and use an instance type with trunking (not the ${'t'} family), or take the pod out of the SecurityGroupPolicy`,
    },
  ],
  [
    'vpc.amazonaws.com/PrivateIPv4Address',
    {
      fact: say`A Windows node advertises addresses only while EKS manages them for it.`,
      advice: say`Set ${'enable-windows-ipam: "true"'} in the ConfigMap ${'kube-system/amazon-vpc-cni'}, and add a Windows node if there is none`,
    },
  ],
]);

export const platformResource = (resource: string) => RESOURCES.get(resource);

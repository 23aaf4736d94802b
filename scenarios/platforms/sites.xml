<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Three sites. Each has a broker and an office on a local network, and cables lead to London. -->
<platform version="4.1">
  <zone id="world" routing="Floyd">
    <host id="london-broker" speed="1Gf"/>
    <host id="london-office" speed="1Gf"/>
    <host id="new-york-broker" speed="1Gf"/>
    <host id="new-york-office" speed="1Gf"/>
    <host id="singapore-broker" speed="1Gf"/>
    <host id="singapore-office" speed="1Gf"/>

    <link id="london-lan" bandwidth="1Gbps" latency="200us" sharing_policy="SPLITDUPLEX"/>
    <link id="new-york-lan" bandwidth="1Gbps" latency="200us" sharing_policy="SPLITDUPLEX"/>
    <link id="singapore-lan" bandwidth="1Gbps" latency="200us" sharing_policy="SPLITDUPLEX"/>
    <link id="atlantic" bandwidth="100Mbps" latency="40ms" sharing_policy="SPLITDUPLEX"/>
    <link id="suez" bandwidth="20Mbps" latency="80ms" sharing_policy="SPLITDUPLEX"/>

    <route src="london-office" dst="london-broker"><link_ctn id="london-lan" direction="UP"/></route>
    <route src="new-york-office" dst="new-york-broker"><link_ctn id="new-york-lan" direction="UP"/></route>
    <route src="singapore-office" dst="singapore-broker"><link_ctn id="singapore-lan" direction="UP"/></route>
    <route src="new-york-broker" dst="london-broker"><link_ctn id="atlantic" direction="UP"/></route>
    <route src="singapore-broker" dst="london-broker"><link_ctn id="suez" direction="UP"/></route>
  </zone>
</platform>

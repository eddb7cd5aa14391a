<?xml version="1.0" encoding="UTF-8" ?>
<doc>
<text id="K1">
<title>Boats &amp; labs</title>
<abstract>
<entity id="K1.1">Zoë Marsh </entity>founded <entity id="K1.2">Keel Labs</entity>. In <entity id="K1.3">Århem</entity> lies <entity id="K1.4">Keel Labs</entity>.
</abstract>
</text>
</doc>

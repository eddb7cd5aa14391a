const search = document.getElementById("search");
search.closest("label").hidden = false;
search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  for (const list of document.querySelectorAll(".members")) {
    let found = 0;
    for (const member of list.querySelectorAll("p")) {
      member.hidden = !member.textContent.toLowerCase().includes(wanted);
      if (!member.hidden) found += 1;
    }
    list.open = wanted !== "";
    list.querySelector("summary").textContent = wanted === "" ? "All of its instances" : `Instances that match: ${found}`;
    list.closest("article").hidden = wanted !== "" && found === 0;
  }
});
